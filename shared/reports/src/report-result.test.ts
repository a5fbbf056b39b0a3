import type { RuleResult } from '@reeve/engine';
import { expect, test } from 'vitest';
import { reportResultOf, summaryOf } from './index.ts';

const resultOf = (policy: object, rest: object = {}) =>
  ({
    policy: {
      ref: { kind: 'ClusterPolicy', name: 'p' },
      annotations: {},
      background: true,
      admission: true,
      ...policy,
    },
    rule: { name: 'r' },
    status: 'fail',
    message: 'no',
    ...rest,
  }) as RuleResult;

test("reports a policy's annotations, and an unscored failure as a warning", () => {
  const annotations = {
    'policies.kyverno.io/scored': 'false',
    'policies.kyverno.io/category': 'Cost',
    'policies.kyverno.io/severity': 'high',
  };
  expect(reportResultOf(resultOf({ annotations }), 61_500)).toEqual({
    source: 'kyverno',
    policy: 'p',
    rule: 'r',
    result: 'warn',
    message: 'no',
    scored: false,
    category: 'Cost',
    severity: 'high',
    properties: { process: 'background scan' },
    timestamp: { seconds: 61, nanos: 0 },
  });
});

test('names the kind as the source, and lets a property replace the message', () => {
  const policy = { ref: { kind: 'NamespacedValidatingPolicy', namespace: 'shop', name: 'p' }, background: false };
  const result = resultOf(policy, {
    status: 'skip',
    properties: { skipMessage: 'later' },
    exceptions: [{ name: 'e' }],
  });
  expect(reportResultOf(result, 0)).toMatchObject({
    source: 'KyvernoValidatingPolicy',
    policy: 'shop/p',
    message: 'later',
    properties: { process: 'admission review', exceptions: 'e' },
  });
});

test('counts results', () => {
  const results = (['pass', 'fail', 'pass'] as const).map((result) => ({ result }));
  expect(summaryOf(results)).toEqual({ pass: 2, fail: 1, warn: 0, error: 0, skip: 0 });
});

test("keeps why an image did not verify, which a policy's own message cannot say", () => {
  const { message, properties } = reportResultOf(resultOf({}, { hints: ['a: unsigned', 'b: wrong key'] }), 0);
  expect([message, properties.causes]).toEqual(['no', 'a: unsigned; b: wrong key']);
});
