import { installNames } from '@reeve/install';
import { expect, test } from 'vitest';
import { Registrations } from './registrations.ts';

test("the advisory webhook is not taken for a stranger's, whose answer would be unknown", async () => {
  const names = installNames({ installName: 'reeve' });
  const kind = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' };
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }];
  const stored = [names.advisory.webhookConfigurations.advisory, 'vendor'].map((name) => ({
    ...kind,
    metadata: { name, uid: name },
    webhooks: [{ name, rules }],
  }));
  const kube = { discovery: { select: async () => [kind] }, list: async () => stored };
  const { validatingWebhooks } = await new Registrations(kube, names).read();
  expect(validatingWebhooks.map(({ name }) => name)).toEqual(['vendor']);
});
