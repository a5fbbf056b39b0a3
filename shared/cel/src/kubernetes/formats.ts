import { isBase64 } from '../extensions/strings.ts';
import { fn, method, type Overload } from '../overload.ts';
import { Opaque } from '../values/host-values.ts';
import { Optional } from '../values/optional.ts';
import { Timestamp } from '../values/time.ts';
import { NAME_FORMATS, type Validator } from './names.ts';
import { urlProblem } from './url.ts';

const TYPE = 'kubernetes.NamedFormat';
const UUID = /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i;

const VALIDATORS: Readonly<Record<string, Validator>> = {
  ...NAME_FORMATS,
  uri: (text) => [urlProblem(text) ?? []].flat(),
  uuid: (text) => (UUID.test(text) ? [] : ['does not match the UUID format']),
  byte: (text) => (text !== '' && isBase64(text) ? [] : ['invalid base64']),
  date: (text) => (Timestamp.parse(`${text}T00:00:00Z`) ? [] : ['invalid date']),
  datetime: (text) => (Timestamp.parse(text.toUpperCase()) ? [] : ['invalid datetime']),
};
const BY_NAME = new Map(Object.entries(VALIDATORS).map(([name, validate]) => [name, new Opaque(TYPE, validate)]));

export const FORMATS: readonly Overload[] = [
  ...Array.from(BY_NAME, ([name, format]) => fn(`format.${name}(): ${TYPE}`, () => format)),
  fn(`format.named(string): optional<${TYPE}>`, (name: string) => Optional.of(BY_NAME.get(name))),
  method(`${TYPE}.validate(string): optional<list<string>>`, ({ value: validate }: Opaque<Validator>, text: string) => {
    const problems = validate(text);
    return Optional.of(problems.length === 0 ? undefined : problems);
  }),
];
