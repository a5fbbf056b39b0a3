import { randomUUID } from 'node:crypto';
import { kindKey, type KubeObject } from '@reeve/api';
import { diffObjects, type PatchOperation } from '@reeve/engine';
import { jsonEquals } from '@reeve/json';
import { timestamp } from '@reeve/policies';
import { isDenial, ruleKey, type Finding } from './finding.ts';
import type { Heard, Passage } from './passage.ts';
import type { Registered, Webhook } from './registrations.ts';
import { withDefaults } from './server/defaults.ts';
import { applyLimitDefaults, limitViolations, requestsOverLimits } from './server/limit-ranges.ts';
import { accountOf, runPodPlugins } from './server/pod-plugins.ts';
import { podSecurityFindings } from './server/pod-security.ts';
import type { Surroundings } from './surroundings.ts';
import { isPod } from './workload.ts';

/** What one request meets on its way through the API server. */
export interface Course {
  passage: Passage;
  registered: Registered;
  surroundings: Surroundings;
  namespace: KubeObject | undefined;
  stored: KubeObject | undefined;
}

export interface Admission extends Heard {
  /** What policies changed, in order. The API server's own defaults are not in it. */
  patch: PatchOperation[];
}

const isLimited = (object: KubeObject): boolean => isPod(object) || kindKey(object) === 'PersistentVolumeClaim';

function limitRangesFor(object: KubeObject, { surroundings }: Course): Promise<KubeObject[]> {
  const { namespace } = object.metadata;
  return isLimited(object)
    ? surroundings.list({ apiVersion: 'v1', kind: 'LimitRange', namespace })
    : Promise.resolve([]);
}

async function runPlugins(given: KubeObject, course: Course): Promise<Heard> {
  if (!isPod(given)) return { object: given, findings: [] };
  const { surroundings } = course;
  const object = structuredClone(given);
  const [ranges, account, classes] = await Promise.all([
    limitRangesFor(object, course),
    surroundings.get('ServiceAccount', accountOf(object), object.metadata.namespace),
    surroundings.list({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' }),
  ]);
  const findings = [
    ...ranges.flatMap((range) => applyLimitDefaults(object, range)),
    ...runPodPlugins(object, account, classes),
  ];
  if (!account && accountOf(object) !== 'default') {
    const summary = 'There is no ServiceAccount of this name, in the namespace or earlier in the manifest.';
    findings.push({ outcome: 'deny', summary, path: '/spec/serviceAccountName' });
  }
  return { object, findings };
}

/** Once a webhook has changed the object, the plugins run again, and so does each webhook that asks to and has not seen the result. */
async function mutate(given: KubeObject, course: Course): Promise<Admission> {
  const { passage, registered } = course;
  const state: Admission = { ...(await runPlugins(given, course)), patch: [] };
  const hear = ({ object, findings }: Heard): void => {
    const changes = diffObjects(state.object, object);
    state.patch.push(...changes);
    state.findings.push(...findings);
    if (changes.length > 0) state.object = withDefaults(object);
  };
  for (const policy of registered.mutatingPolicies) hear(await passage.policy(policy, state.object));
  const left = new Map<Webhook, KubeObject>();
  for (const webhook of registered.mutatingWebhooks) {
    hear(await passage.webhook(webhook, state.object));
    left.set(webhook, state.object);
  }
  if (state.patch.length === 0 || state.findings.some(isDenial)) return state;
  const again = await runPlugins(state.object, course);
  state.object = again.object;
  state.findings.push(...again.findings);
  for (const [webhook, seen] of left)
    if (webhook.reinvokes && !jsonEquals(seen, state.object)) hear(await passage.webhook(webhook, state.object));
  return state;
}

/** Between the two stages the API server gives an object its identity. */
function identified(object: KubeObject, stored: KubeObject | undefined): KubeObject {
  const { name, generateName } = object.metadata;
  const { uid = randomUUID(), creationTimestamp = timestamp(Date.now()), generation = 1 } = stored?.metadata ?? {};
  const metadata = { ...object.metadata, name: name ?? `${generateName}check`, uid, creationTimestamp, generation };
  return { ...object, metadata, status: stored?.status ?? object.status };
}

/** Takes an object through admission in the API server's order, but for quotas. It goes on past a refusal, to find them all. */
export async function admit(given: KubeObject, course: Course): Promise<Admission> {
  const { passage, registered, namespace, stored } = course;
  const mutated = await mutate(withDefaults(given), course);
  const object = identified(mutated.object, stored);
  const heard = await Promise.all([
    ...registered.validatingPolicies.map((policy) => passage.policy(policy, object)),
    ...registered.validatingWebhooks.map((webhook) => passage.webhook(webhook, object)),
  ]);
  // A rule that could not pin an image would go on to refuse it for having no digest.
  const unsettled = new Set(mutated.findings.filter(({ outcome }) => outcome === 'unknown').map(ruleKey));
  const findings: Finding[] = [
    ...mutated.findings,
    ...requestsOverLimits(object),
    ...(await limitRangesFor(object, course)).flatMap((range) => limitViolations(object, range)),
    ...(namespace && isPod(object) ? podSecurityFindings(object, namespace) : []),
    ...heard.flatMap((each) => each.findings).filter((each) => !each.origin || !unsettled.has(ruleKey(each))),
  ];
  // A webhook that was called twice may have said the same twice.
  return {
    object,
    patch: mutated.patch,
    findings: [...new Map(findings.map((each) => [JSON.stringify(each), each])).values()],
  };
}
