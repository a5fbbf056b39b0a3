import type { AnsweredStep } from '@reeve/answers';
import { kindKey, refOf, type KubeObject } from '@reeve/api';
import { forShell, type Constraint, type Viewer, type Workload } from '@reeve/constraints';
import { withoutManagedFields } from '@reeve/lookups';
import type { Checker } from '../check/checker.ts';
import { proposePatch, type Proposal } from '../check/cures.ts';
import { isDenial, type Finding } from '../check/finding.ts';
import type { Replica } from '../replica.ts';
import { place } from './check.ts';
import { constraintOf, type Reader } from './shown-judgement.ts';

export type Answering = Replica & { checker: Checker };

export interface Examination {
  reader: Reader;
  /** What would refuse it, or its Pods, if it were applied again now. */
  denials: Finding[];
  /** A step with a proved patch, if one ends the refusal of any of these constraints. */
  patchFor(constraints: readonly Pick<Constraint, 'uid'>[]): Promise<AnsweredStep[]>;
}

/** Their Pod specs cannot be changed. */
const IMMUTABLE = ['Pod', 'Job'];

function stepOf(object: KubeObject, { patch, remaining }: Proposal): AnsweredStep {
  const { kind, name, namespace = '' } = refOf(object);
  const proof =
    remaining === 0
      ? 'nothing that could be evaluated refuses it'
      : `${remaining} other refusal${remaining === 1 ? ' remains' : 's remain'}`;
  const description = `Patch the ${kind} ${name}, if it can run that way. Evaluated again with this patch, ${proof}`;
  const step = { description, patch: JSON.stringify(patch), requiresPrivilege: 'developer' } as const;
  if (IMMUTABLE.includes(kind))
    return { ...step, type: 'yaml_patch', description: `${description}. It must be created anew` };
  const words = [
    'kubectl',
    'patch',
    kindKey(object).toLowerCase(),
    name,
    '-n',
    namespace,
    '--type=json',
    '-p',
    step.patch,
  ];
  return { ...step, type: 'kubectl', command: words.map(forShell).join(' ') };
}

/** Checks a stored workload. `undefined` when it is gone, or the caller may not read it. */
export async function examine(
  replica: Answering,
  viewer: Viewer,
  workload: Workload,
): Promise<Examination | undefined> {
  const { kube, index, checker } = replica;
  const { apiVersion, kind, namespace, name } = workload;
  const { group, plural: resource } = await kube.discovery.resolve(workload);
  if (!(await viewer.may({ verb: 'get', group, resource, namespace }))) return undefined;
  const stored = await kube.get({ apiVersion, kind, namespace, name });
  if (!stored) return undefined;
  const { object, reader } = await place(replica, viewer, withoutManagedFields(stored), namespace);
  const trial = await checker(viewer);
  const { findings } = await trial.judge(object);
  const denials = findings.filter(isDenial);
  return {
    reader,
    denials,
    async patchFor(constraints) {
      const isWanted = ({ origin, rule }: Finding): boolean =>
        constraints.some(({ uid }) => origin && uid === constraintOf(index, origin, rule)?.uid);
      if (!reader.mayApply || !denials.some(isWanted)) return [];
      const proposal = await proposePatch(object, findings, async (patched) => (await trial.judge(patched)).findings);
      return proposal?.cured.some(isWanted) ? [stepOf(object, proposal)] : [];
    },
  };
}
