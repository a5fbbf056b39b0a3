import { randomBytes } from 'node:crypto';
import { rehearsePass, type PolicyEdit, type Records } from '@reeve/background';
import { backgroundRules } from '@reeve/policies';
import { InstallKey } from '@reeve/requests';
import type { Foresight, PlanStage } from './foresight.ts';

/** A policy that has done no background work has no records, so its plan needs neither NATS nor the install's key. */
async function recordsOf({ ref, stored }: PolicyEdit, stage: PlanStage): Promise<Records> {
  if (backgroundRules(stored?.compiled).length === 0)
    return { results: new Map(), key: new InstallKey(randomBytes(32)) };
  const { kube, names } = stage.installation;
  const [namespace, name] = [names.namespace, names.secrets.requestKey];
  const results = await (await stage.inspector()).results(ref);
  const secret = await kube.get({ apiVersion: 'v1', kind: 'Secret', namespace, name });
  if (!secret) throw new Error(`the Secret ${namespace}/${name} does not exist: no worker has started yet`);
  return { results, key: InstallKey.from(secret) };
}

/** What generate and mutateExisting rules would write. */
export const backgroundWork: Foresight = async (edit, stage) => {
  if ([edit.stored, edit.next].some((version) => backgroundRules(version?.compiled).length > 0))
    await rehearsePass(edit, await recordsOf(edit, stage), stage);
};
