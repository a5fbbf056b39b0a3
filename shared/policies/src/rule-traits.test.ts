import { expect, test } from 'vitest';
import { storedPolicy } from './policy.test-support.ts';
import { isSynchronised, isTicked, needsStartTime, readsRequest, tracksOutputs } from './rule-traits.ts';

const TRAITS = { tracksOutputs, isSynchronised, readsRequest, isTicked, needsStartTime };
const generate = { synchronize: true };
const reading = (variable) => ({ generate: { ...generate, data: { data: { value: `{{ ${variable} }}` } } } });
const FOLLOWS = 'tracksOutputs isSynchronised';

test.each([
  ['a one-off rule', {}, ''],
  ['generateExisting', { generate: { generateExisting: true } }, 'isTicked'],
  ['synchronize', { generate }, `${FOLLOWS} isTicked needsStartTime`],
  ['both', { generate: { ...generate, generateExisting: true } }, `${FOLLOWS} isTicked`],
  ['synchronize on CREATE', { generate, operations: ['CREATE'] }, `${FOLLOWS} isTicked needsStartTime`],
  ['synchronize on UPDATE', { generate, operations: ['UPDATE'] }, `${FOLLOWS} readsRequest`],
  ['synchronize on DELETE', { generate, operations: ['DELETE'] }, 'tracksOutputs readsRequest'],
  ['synchronize on a subresource', { generate, kinds: ['Pod/eviction'] }, 'tracksOutputs'],
  ['a match on who asked', { generate, subjects: [{ kind: 'User', name: 'a' }] }, `${FOLLOWS} readsRequest`],
  ['a read of the object', reading('request.object.metadata.name'), `${FOLLOWS} isTicked needsStartTime`],
  ['a read of the operation', reading('request.operation'), `${FOLLOWS} readsRequest isTicked needsStartTime`],
  ['a read of the user', reading('request.userInfo.username'), `${FOLLOWS} readsRequest`],
])('the traits of %s', (_, spec, traits) => {
  const [rule] = storedPolicy('p', [spec]).compiled.rules;
  const held = Object.keys(TRAITS).filter((name) => TRAITS[name](rule));
  expect(held.join(' ')).toBe(traits);
});
