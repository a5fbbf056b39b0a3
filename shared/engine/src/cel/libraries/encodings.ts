import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Bytes, CelError, charge, chargeLength, fn, toJson, type Value } from '@reeve/cel';
import { canonicalJson } from '@reeve/json';
import { decodeX509, X509Error } from '@reeve/x509';
import { parseYaml, YamlError } from '@reeve/yaml';
import { decoded, decodeJson } from './decoded.ts';
import type { Library } from './host.ts';

const MAX_DECOMPRESSED_BYTES = 8 * 1024 * 1024;
/** Kyverno's JSON has these escaped, which shows in a hash or a comparison of the text. */
const ESCAPED = /[<>&\u2028\u2029]/g;

/** Charges for handling the text once. */
function paid(text: string): string {
  chargeLength(text.length);
  return text;
}

function unmarshal(text: string): Value {
  const value = decodeJson(paid(text));
  if (value === undefined) throw new CelError('invalid JSON');
  return value;
}

function marshal(value: Value): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return paid(canonicalJson(toJson(value)).replace(ESCAPED, escape));
}

function parse(text: string): Value {
  try {
    return decoded(parseYaml(paid(text)));
  } catch (error) {
    // The reason can quote the text, which may be a Secret's.
    throw error instanceof YamlError
      ? new CelError(`invalid YAML${error.line ? ` at line ${error.line}` : ''}`)
      : error;
  }
}

function gunzip({ value }: Bytes): Buffer {
  try {
    return gunzipSync(value, { maxOutputLength: MAX_DECOMPRESSED_BYTES });
  } catch (error) {
    const reason = error instanceof RangeError ? `more than ${MAX_DECOMPRESSED_BYTES} bytes` : (error as Error).message;
    throw new CelError(`gzip: ${reason}`);
  }
}

function decodeCertificate(pem: string): Value {
  charge(pem.length);
  try {
    return decoded(decodeX509(pem));
  } catch (error) {
    throw error instanceof X509Error ? new CelError(error.message) : error;
  }
}

export const ENCODING_LIBRARY: Library = [
  ...['md5', 'sha1', 'sha256'].flatMap((algorithm) =>
    [algorithm, `hash.${algorithm}`].map((name) =>
      fn(`${name}(string): string`, (text: string) => createHash(algorithm).update(paid(text)).digest('hex')),
    ),
  ),
  fn('json.unmarshal(string): dyn', unmarshal),
  fn('json.marshal(dyn): string', marshal),
  fn('yaml.parse(string): dyn', parse),
  fn('gzip.compress(string): bytes', (text: string) => new Bytes(gzipSync(paid(text)))),
  fn('gzip.decompress(bytes): string', (bytes: Bytes) => paid(gunzip(bytes).toString())),
  fn('x509.decode(string): dyn', decodeCertificate),
];
