import * as z from 'zod';
import type { Patient } from './check.ts';

const containerSchema = z.object({
  args: z.array(z.string()).default([]),
  env: z.array(z.object({ name: z.string(), value: z.string().optional() })).default([]),
});
const podSchema = z.object({ serviceAccountName: z.string().optional(), containers: z.array(containerSchema) });
const specSchema = z.object({ template: z.object({ spec: podSchema }) });

/** What the Deployments in Reeve's namespace run. There are none under `reeve dev`. */
export async function readDeployments({
  kube,
  names,
}: Patient): Promise<({ name?: string } & z.infer<typeof podSchema>)[]> {
  const deployments = await kube.list({ apiVersion: 'apps/v1', kind: 'Deployment', namespace: names.namespace });
  return deployments.map(({ metadata, spec }) => ({ name: metadata.name, ...specSchema.parse(spec).template.spec }));
}

/** One Pod that runs every service has one account, which is bound to every role. */
export async function sharedAccount(patient: Patient): Promise<string | undefined> {
  const runsAll = ({ args }: { args: string[] }): boolean => /\brun all\b/.test(args.join(' '));
  return (await readDeployments(patient)).find(({ containers }) => containers.some(runsAll))?.serviceAccountName;
}
