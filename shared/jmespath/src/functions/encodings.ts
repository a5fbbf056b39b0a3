import { createHash } from 'node:crypto';
import type { Json } from '@reeve/json';
import { parseYaml } from '@reeve/yaml';
import { functionError } from '../errors.ts';
import { STRING } from './parameters.ts';
import { define, type Builtin, type Builtins } from './signature.ts';

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
const PLACE_IN_MESSAGE = /position \d+|line \d+|\(\d+:\d+\)/;

export const ENCODING_FUNCTIONS: Builtins = {
  base64_encode: define([STRING], ([text]) => Buffer.from(text).toString('base64')),
  base64_decode: define([STRING], ([text]) => {
    const unwrapped = text.replace(/[\r\n]/g, '');
    if (unwrapped.length % 4 !== 0 || !BASE64.test(unwrapped))
      throw functionError('base64_decode', 'illegal base64 data');
    return Buffer.from(unwrapped, 'base64').toString();
  }),
  sha256: hashing('sha256'),
  sha1: hashing('sha1'),
  md5: hashing('md5'),
  parse_json: parsing('JSON', (text) => JSON.parse(text) as Json),
  parse_yaml: parsing('YAML', parseYaml),
};

function hashing(algorithm: string): Builtin {
  return define([STRING], ([text]) => createHash(algorithm).update(text).digest('hex'));
}

function parsing(format: string, parse: (text: string) => Json): Builtin {
  return define([STRING], ([text], evaluation) => {
    evaluation.charge(text.length);
    let value: Json;
    try {
      value = parse(text);
    } catch (error) {
      // Parsers quote the text, which may be a Secret's, so only the place is passed on.
      const place = PLACE_IN_MESSAGE.exec(String(error))?.[0];
      throw functionError(`parse_${format.toLowerCase()}`, `invalid ${format}${place ? ` at ${place}` : ''}`);
    }
    evaluation.chargeDeeply(value);
    return value;
  });
}
