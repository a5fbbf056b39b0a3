import { expect, test } from 'vitest';
import { SecretValues } from './secret-values.ts';

const secret = (...values) => ({ kind: 'Secret', data: { ...values.map((value) => btoa(value)) } });

test.each([
  ['decoded', secret('hunter2'), 'hunter2, and hunter2', '[secret], and [secret]'],
  ['encoded', secret('hunter2'), 'bad aHVudGVyMg==', 'bad [secret]'],
  ['quoted as JSON', secret('say "hi"'), 'got "say \\"hi\\""', 'got "[secret]"'],
  ['one line of it', secret('first line\n  second line\n'), 'at second line', 'at [secret]'],
  ['whole, when another is part of it', secret('hunter2', 'hunter2-and-more'), 'hunter2-and-more', '[secret]'],
  ['with the syntax of a pattern', secret('$&.*[a'), 'bad $&.*[a', 'bad [secret]'],
  ['from stringData', { kind: 'Secret', stringData: { a: 'hunter2' } }, 'hunter2', '[secret]'],
  ['from a list', { kind: 'SecretList', items: [{ data: { a: btoa('hunter2') } }] }, 'hunter2', '[secret]'],
])('a value is hidden %s', (_, object, message, expected) => {
  const values = new SecretValues();
  values.notice(object);
  expect(values.redact(message)).toBe(expected);
});

test('part of a Secret is known by the kind that it is given, and other kinds are not hidden', () => {
  const values = new SecretValues();
  values.notice({ data: { a: btoa('hunter2') } }, 'Secret');
  values.notice({ kind: 'ConfigMap', data: { a: 'public' } });
  values.notice(null);
  expect(values.redact('hunter2 public')).toBe('[secret] public');
});
