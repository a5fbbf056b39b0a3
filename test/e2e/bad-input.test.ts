import { refOf } from '@reeve/api';
import { subjectOf } from '@reeve/requests';
import { describe, expect } from 'vitest';
import { eventually, untilPresent } from '../harness/cluster.ts';
import { configMapRef, trigger } from '../harness/objects.ts';
import { clusterPolicy, confinedTo, copyValue, setUpPolicy } from '../harness/policies.ts';
import { failuresOf, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { callWebhook, creationReview } from '../harness/webhook-client.ts';

const BYSTANDER = 'bystander';
const MIB = 2 ** 20;

const test = testOnStack({ env: { REEVE_POLL_PERIOD: '500ms' } }, (stack) =>
  setUpPolicy(stack, BYSTANDER, [copyValue()]),
);

/** No process has died, and another policy still works. */
async function expectUndisturbed(stack) {
  const { metadata } = await stack.kube.create({
    ...trigger(BYSTANDER, ''),
    metadata: { ...trigger(BYSTANDER, '').metadata, generateName: 'probe-' },
  });
  await untilPresent(stack, configMapRef(BYSTANDER, `${metadata.name}-out`));
  expect(stack.processes()).toEqual(stack.file.processes);
}

describe.concurrent('a policy is refused', () => {
  const clone = { namespace: 'default', name: 'source' };
  test.for([
    ['a broken expression', [copyValue({ name: '{{ request.object.[ }}' })], /rules\[0\]\.generate\.name: /],
    ['an unknown variable', [copyValue({ name: '{{ nowhere.name }}' })], /rules\[0\]\.generate\.name: .*nowhere/],
    ['both data and clone', [copyValue({ clone })], /rules\[0\]\.generate: .*only one of/],
    [
      'two rules of one name',
      [
        { name: 'twin', ...copyValue() },
        { name: 'twin', ...copyValue() },
      ],
      /rules\[1\]\.name: .*twin/,
    ],
    ['a rule that does nothing', [{}], /rules\[0\]: /],
    ['a value of the wrong type', [copyValue({ synchronize: 'yes' })], /rules\[0\]\.generate\.synchronize.*boolean/],
    ['a misspelt field', [copyValue({ synchronise: true })], /synchronise/],
    [
      'a field of another type of rule',
      [{ ...copyValue(), celPreconditions: [{ name: 'always', expression: 'true' }] }],
      /rules\[0\]\.celPreconditions: celPrecondition can only be used with validate\.cel/,
    ],
    [
      'an unsupported rule',
      [{ validate: { manifests: { repository: 'a' } } }],
      /rules\[0\]\.validate\.manifests: validate\.manifests is not supported/,
    ],
  ])('for %s, by its path', async ([what, rules, message], { stack }) => {
    const policy = clusterPolicy(what.replaceAll(' ', '-'), rules);
    // As kubectl sends it. Otherwise the API server drops an unknown field, with a warning, before any webhook sees it.
    const path = '/apis/kyverno.io/v1/clusterpolicies?fieldValidation=Strict';
    await expect(stack.kube.send({ method: 'POST', path, body: policy })).rejects.toThrow(message);
    expect(await stack.kube.get(refOf(policy))).toBeUndefined();
    await expectUndisturbed(stack);
  });
});

test('an unsupported policy that was stored unchecked is not Ready, and says why', async ({ stack }) => {
  // The webhooks do not cover kube-system.
  const policy = confinedTo(
    'kube-system',
    clusterPolicy('unchecked', [{ validate: { manifests: { repository: 'a' } } }]),
  );
  await stack.kube.create(policy);
  const message = expect.stringContaining('spec.rules[0].validate.manifests: validate.manifests is not supported');
  await untilPresent(stack, refOf(policy), { status: { conditions: [{ type: 'Ready', status: 'False', message }] } });
  await expectUndisturbed(stack);
});

describe.concurrent('a webhook refuses', () => {
  const object = trigger(BYSTANDER, 'never-stored');
  const oversized = creationReview({ ...object, data: { value: 'x'.repeat(9 * MIB) } });
  test.for([
    ['a body that is not JSON', { body: '{"request": ' }, 400, 'the body is not JSON'],
    ['an empty body', {}, 400, 'the body is not JSON'],
    ['a review without a request', { body: '[]' }, 400, 'request must be an object'],
    ['an unknown operation', { body: creationReview(object, { operation: 'MOVE' }) }, 400, 'request.operation must be'],
    ['a creation of nothing', { body: creationReview(object, { object: null }) }, 400, 'request.object must be'],
    ['an oversized review', { body: oversized }, 413, `at most ${8 * MIB} bytes`],
    [
      'an oversized review of unstated length',
      { body: oversized, headers: { 'transfer-encoding': 'chunked' } },
      413,
      `at most ${8 * MIB} bytes`,
    ],
    ['a GET', { method: 'GET' }, 405, 'by POST'],
    ['an unknown path', { path: '/nowhere' }, 404, 'no such webhook'],
  ])('%s', async ([, call, status, message], { stack }) => {
    expect(await callWebhook(stack, call)).toEqual({ status, text: expect.stringContaining(message) });
    await expectUndisturbed(stack);
  });
});

describe.concurrent('a message in the stream', () => {
  const request = (name, fields) => ({
    format: 1,
    id: name,
    createdAt: Date.now(),
    cause: 'sync',
    policy: { kind: 'ClusterPolicy', name: BYSTANDER },
    trigger: configMapRef(BYSTANDER, name),
    rules: ['rule-0'],
    ...fields,
  });
  const subject = (name) => subjectOf(request(name), 'live', 16);
  const entryOf = (stack, sequence) => stack.store.failures.get(`unreadable.${sequence}`);

  test.for([
    ['is not JSON', subject('text'), 'hello', 'the body is not JSON'],
    ['is empty', subject('empty'), '', 'the body is not JSON'],
    ['lacks a field', subject('partial'), JSON.stringify(request('partial', { trigger: undefined })), 'trigger: '],
    [
      'is on the subject of another',
      subject('here'),
      JSON.stringify(request('there')),
      `belongs on the subject ${subject('there')}`,
    ],
    ['no consumer reads', 'reeve.ur.nowhere', '{}', 'no worker reads this subject'],
  ])('that %s is set aside with its cause', async ([, where, body, error], { stack }) => {
    const sequence = await stack.store.queue.publish(where, body);
    const entry = { state: 'unreadable', subject: where, body, error: expect.stringContaining(error) };
    await eventually(async () => expect(await entryOf(stack, sequence)).toMatchObject(entry));
    await eventually(async () => expect(await stack.backlog(where)).toBe(0));
    await expectUndisturbed(stack);
  });

  test('of a later format is reported, and kept for a release that can read it', async ({ stack }) => {
    const sequence = await stack.store.queue.publish(subject('future'), JSON.stringify({ format: 2 }));
    await eventually(async () => expect((await entryOf(stack, sequence)).error).toContain('the body has format 2'));
    await expectUndisturbed(stack);
    expect(await stack.backlog(subject('future'))).toBe(1);
  });

  test('whose event cannot be decrypted is parked with its cause', async ({ stack }) => {
    await stack.store.publish(
      request('sealed', { cause: 'CREATE', event: { subresource: '', data: { sealed: 'AAAA' } } }),
      'live',
    );
    const parked = { state: 'parked', error: expect.stringContaining('encrypted with another key') };
    await eventually(async () => expect(await failuresOf(stack, BYSTANDER)).toMatchObject([parked]));
    await expectUndisturbed(stack);
  });
});

test('an unreadable entry in a bucket is passed over with a warning', async ({ stack }) => {
  const name = 'bad-record';
  await setUpPolicy(stack, name, [copyValue({ synchronize: true })]);
  const key = `kpol/${name}.ConfigMap/${name}/a`;
  await stack.bus.session().stream.publish(`$KV.reeve-results.${key}`, '{"format": 1}');
  await eventually(() => expect(stack.log('reconciler')).toMatch(new RegExp(`${key}.*ignoring an unreadable entry`)));

  await stack.kube.create(trigger(name, 'a'));
  await untilDrained(stack, name);
  expect(await stack.store.results.get(key)).toMatchObject({ rules: [{ outputs: [{ name: 'a-out' }] }] });
  await expectUndisturbed(stack);
});
