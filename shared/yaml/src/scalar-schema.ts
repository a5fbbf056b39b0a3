import { FAILSAFE_SCHEMA, Type } from 'js-yaml';

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0x[0-9a-f]+|0b[01]+|0o?[0-7]+|0|[1-9][0-9]*)$/i;
const FLOAT = /^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)(e[-+]?[0-9]+)?$/i;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

const NUMBER_START = /^[-+.0-9]/;

/** Underscores separate digits, but `_1` is a word. */
function digitsOf(text: string | null): string {
  return text !== null && NUMBER_START.test(text) ? text.replaceAll('_', '') : '';
}

function toInteger(text: string): number {
  const [, sign, digits = ''] = INTEGER.exec(digitsOf(text)) ?? [];
  const magnitude = Number(digits.replace(/^0(?=[0-7])/, '0o'));
  return sign === '-' ? 0 - magnitude : magnitude;
}

function scalar(name: string, options: ConstructorParameters<typeof Type>[1]): Type {
  return new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', ...options });
}

/** The YAML 1.1 that kubectl reads: `yes` and `off` are booleans, `0644` is octal, and a timestamp stays text. */
export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar('null', {
      resolve: (text: string | null) => NULL.test(text ?? ''),
      construct: () => null,
      predicate: (value: unknown) => value === null,
      represent: () => 'null',
    }),
    scalar('bool', {
      resolve: (text: string | null) => TRUE.test(text ?? '') || FALSE.test(text ?? ''),
      construct: (text: string) => TRUE.test(text),
      predicate: (value: unknown) => typeof value === 'boolean',
      represent: (value: unknown) => JSON.stringify(value),
    }),
    scalar('int', { resolve: (text: string | null) => INTEGER.test(digitsOf(text)), construct: toInteger }),
    scalar('float', {
      resolve: (text: string | null) => FLOAT.test(digitsOf(text)) || NOT_FINITE.test(text ?? ''),
      construct: (text: string) => Number(digitsOf(text)),
      predicate: (value: unknown) => typeof value === 'number',
      represent: (value: unknown) => JSON.stringify(value),
    }),
    scalar('merge', { resolve: (text: string | null) => text === '<<' }),
  ],
  explicit: [
    scalar('timestamp', {}),
    scalar('binary', { construct: (text: string) => Buffer.from(text, 'base64').toString() }),
  ],
});
