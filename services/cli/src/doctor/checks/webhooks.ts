import { SWITCH_ANNOTATION, webhookConfigurationRefs } from '@reeve/install';
import { hasStatus } from '@reeve/kube';
import * as z from 'zod';
import { counted } from '../../output.ts';
import { fault, type Check, type Finding, type Patient } from '../check.ts';
import { readCertificate } from '../secret-certificate.ts';

const LEADER_REPAIRS = "admission's leader puts this right when it runs: see the leaders check, and admission's log";

const webhooksSchema = z
  .array(z.object({ name: z.string(), clientConfig: z.object({ caBundle: z.string().default('') }) }))
  .default([]);

/** The CRD accepts it, and Reeve does not, since the expression does not parse. */
const BAD_POLICY = {
  apiVersion: 'kyverno.io/v1',
  kind: 'ClusterPolicy',
  metadata: { generateName: 'reeve-doctor-' },
  spec: {
    rules: [
      {
        name: 'probe',
        match: { any: [{ resources: { kinds: ['Namespace'] } }] },
        generate: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: '{{ ( }}', data: {} },
      },
    ],
  },
};

/** A dry run takes the API server's own way to the webhook, through the Service, the network and TLS. */
async function* probe({ kube, names }: Patient): AsyncGenerator<Finding> {
  try {
    await kube.send({ method: 'POST', path: '/apis/kyverno.io/v1/clusterpolicies?dryRun=All', body: BAD_POLICY });
    yield fault('the API server accepted a bad policy in a dry run, so it does not call the webhook', LEADER_REPAIRS);
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    const ours = `webhook "validate-policy.${names.install}.svc"`;
    if (error.message.includes(`${ours} denied`)) return;
    if (!hasStatus(error, 500, 504) || !error.message.includes(ours)) throw error;
    yield fault(
      `the webhook is not answering: ${error.message}`,
      `see that admission is ready (kubectl -n ${names.namespace} get pods), and that the control plane may reach its webhook port`,
    );
  }
}

export const webhooks: Check = {
  name: 'webhooks',
  async *run(patient) {
    const { kube, names } = patient;
    const authority = await readCertificate(patient, names.secrets.authority);
    const body = (pem: string): string => pem.replace(/\s/g, '');
    let registered = 0;
    for (const ref of webhookConfigurationRefs(names)) {
      const configuration = await kube.get(ref);
      if (!configuration) yield fault(`the ${ref.kind} ${ref.name} does not exist`, LEADER_REPAIRS);
      if (configuration?.metadata.annotations?.[SWITCH_ANNOTATION] === 'off') {
        yield fault(`the webhooks are switched off, as the ${ref.kind} ${ref.name} says`, 'reeve webhooks on');
        return 'not tried';
      }
      for (const { name: webhook, clientConfig } of webhooksSchema.parse(configuration?.webhooks)) {
        registered++;
        const trusted = body(Buffer.from(clientConfig.caBundle, 'base64').toString());
        if (authority && !trusted.includes(body(authority.toString()))) {
          yield fault(
            `the webhook ${webhook} does not trust the CA in the Secret ${names.secrets.authority}`,
            'restart admission, whose leader then registers the present CA',
          );
        }
      }
    }
    yield* probe(patient);
    return `${counted(registered, 'webhook')} registered, and one tried with a dry run`;
  },
};
