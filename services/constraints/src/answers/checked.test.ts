import { remediationQuestion } from '@reeve/answers';
import { expect, test } from 'vitest';
import { checked } from './checked.ts';

test.each([
  [{}, 'the parameter namespace is required; the parameter name is required'],
  [{ namespace: 'a', name: 'b', worklaod: 'c' }, 'there is no parameter worklaod'],
  [{ namespace: 'a', name: '' }, expect.stringMatching(/^name: /)],
  [[], 'the body must be a JSON object'],
])('%j is refused in plain words', (parameters, message) => {
  expect(() => checked(remediationQuestion, parameters)).toThrow(expect.objectContaining({ status: 400, message }));
});
