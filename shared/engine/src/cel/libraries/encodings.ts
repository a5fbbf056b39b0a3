import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Bytes, CelError, charge, chargeLength, fn, toJson, type Value } from '@reeve/cel';
import { canonicalJson } from '@reeve/json';
import { decodeX509, X509Error } from '@reeve/x509';
import { parseYaml, YamlError } from '@reeve/yaml';
import { decoded, decodeJson } from './decoded.ts';
import type { Library } from './host.ts';

const MAX_DECOMPRESSED_BYTES = 8 * 1024 * 1024;
/** How much a byte may have been inflated before the fault in it was found. */
const BEST_COMPRESSION = 1032;
const COST_OF_A_CODEC = 100;
/** Kyverno's JSON has these escaped, which shows in a hash or a comparison of the text. */
const ESCAPED = /[<>&\u2028\u2029]/g;

function unmarshal(text: string): Value {
  const value = decodeJson(text);
  if (value === undefined) throw new CelError('invalid JSON');
  return value;
}

function marshal(value: Value): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return canonicalJson(toJson(value)).replace(ESCAPED, escape);
}

function parse(text: string): Value {
  charge(COST_OF_A_CODEC + text.length / 2);
  try {
    return decoded(parseYaml(text));
  } catch (error) {
    // The reason can quote the text, which may be a Secret's.
    throw error instanceof YamlError
      ? new CelError(`invalid YAML${error.line ? ` at line ${error.line}` : ''}`)
      : error;
  }
}

function compress(text: string): Bytes {
  charge(COST_OF_A_CODEC);
  return new Bytes(gzipSync(text));
}

function decompress({ value }: Bytes): string {
  charge(COST_OF_A_CODEC);
  try {
    return gunzipSync(value, { maxOutputLength: MAX_DECOMPRESSED_BYTES }).toString();
  } catch (error) {
    chargeLength(Math.min(value.length * BEST_COMPRESSION, MAX_DECOMPRESSED_BYTES));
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
      fn(`${name}(string): string`, (text: string) => createHash(algorithm).update(text).digest('hex')),
    ),
  ),
  fn('json.unmarshal(string): dyn', unmarshal),
  fn('json.marshal(dyn): string', marshal),
  fn('yaml.parse(string): dyn', parse),
  fn('gzip.compress(string): bytes', compress),
  fn('gzip.decompress(bytes): string', decompress),
  fn('x509.decode(string): dyn', decodeCertificate),
];
