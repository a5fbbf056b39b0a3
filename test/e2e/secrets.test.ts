import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { eventually, patch, remove, untilPresent } from '../harness/cluster.ts';
import { whileNatsIsFrozen } from '../harness/faults.ts';
import { base64, SECRET, secret, secretRef } from '../harness/objects.ts';
import { grant } from '../harness/permissions.ts';
import { copyValue, labelledFor, setUpPolicy, TRIGGER_NAME } from '../harness/policies.ts';
import { failuresOf, overhear } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack({ env: { REEVE_LOG_LEVEL: 'debug' } }, (stack) => grant(stack, 'secrets'));

const NAME = 'confidential';
const [FIRST, SECOND] = ['correct horse battery!', 'Staple & tr0ub4dor'];
const VALUE = 'request.object.data.value';
const PLAIN = `base64_decode(${VALUE})`;

function filesUnder(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(path.join(parentPath, name), 'latin1')).join('\n');
}

test("a Secret's value reaches its outputs, and neither NATS nor a log", async ({ stack }) => {
  const rule = (name, generate, operations) => ({
    name,
    match: labelledFor(NAME, 'Secret', operations),
    ...copyValue({ ...SECRET, name: `${TRIGGER_NAME}-${name}`, ...generate }),
  });
  const holding = (expression) => ({ data: { data: { value: `{{ ${expression} }}` } } });
  await setUpPolicy(stack, NAME, [
    rule('event', holding(VALUE), ['CREATE']),
    rule('state', { synchronize: true, ...holding(VALUE) }),
    rule('clone', { synchronize: true, data: undefined, clone: { namespace: NAME, name: 'source' } }),
    rule('previous', { synchronize: true, ...holding('request.oldObject.data.value') }, ['UPDATE']),
    rule('farewell', holding(VALUE), ['DELETE']),
  ]);
  // Each of these fails on the value, which its message must not quote.
  const failing = {
    'server-quotes': { data: { metadata: { labels: { value: `{{ ${PLAIN} }}` } } } },
    'function-quotes': { synchronize: true, ...holding(`time_parse('2006', ${PLAIN})`) },
    'name-quotes': { name: `{{ ${PLAIN} }}`, ...holding(VALUE) },
  };
  await Promise.all(
    Object.entries(failing).map(([name, generate]) => setUpPolicy(stack, name, [rule(name, generate)])),
  );
  const traffic = await overhear(stack, '>', (text, subject) => `${subject} ${text}`);
  const expectOutput = (name, value) =>
    untilPresent(stack, secretRef(NAME, `source-${name}`), { data: { value: base64(value) } });

  const source = await stack.kube.create(secret(NAME, 'source', { value: FIRST }, { trigger: NAME }));
  for (const name of ['event', 'state', 'clone']) await expectOutput(name, FIRST);
  for (const name of Object.keys(failing)) {
    await eventually(async () => expect((await failuresOf(stack, name))[0].error).toMatch(/\[secret\]|'time_parse'/));
  }
  await patch(stack, source, { stringData: { value: SECOND } });
  for (const name of ['state', 'clone']) await expectOutput(name, SECOND);
  await expectOutput('previous', FIRST);
  await remove(stack, source);
  await expectOutput('farewell', SECOND);

  const places = {
    traffic: traffic.join('\n'),
    // A running server renames its files between their listing and their reading.
    storage: await whileNatsIsFrozen(stack, async () => filesUnder(path.join(stack.stateDir, 'reeve-data/nats'))),
    logs: ['admission', 'reconciler', 'worker-0', 'worker-1'].map((name) => stack.log(name)).join('\n'),
  };
  for (const start of ['reeve.ur.', 'reeve.transitions.', '$KV.reeve-results.', '$KV.reeve-failures.']) {
    expect(
      traffic.some((line) => line.startsWith(start)),
      start,
    ).toBe(true);
  }
  for (const [place, text] of Object.entries(places)) {
    expect(text, place).toContain('source-state');
    const leaks = text
      .split('\n')
      .filter((line) => [FIRST, SECOND].some((value) => line.includes(value) || line.includes(base64(value))));
    expect(leaks, place).toEqual([]);
  }
});
