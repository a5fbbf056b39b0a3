import { expect, test } from 'vitest';
import { findingLines } from './apply-lines.ts';

test('a failure is followed by its causes', () => {
  const subject = { object: { kind: 'Pod', metadata: { namespace: 'shop', name: 'web' } } };
  const failure = { policy: { ref: { name: 'signed' } }, rule: { name: '' }, status: 'fail', message: 'no' };
  expect(findingLines({ subject, findings: [{ ...failure, hints: ['no signatures found'] }] }, {})).toEqual([
    'policy signed -> resource shop/Pod/web failed:',
    '1 -  no',
    '    no signatures found',
  ]);
});
