import type { AnsweredFinding, CheckedObject } from '@reeve/answers';
import { joinApiVersion } from '@reeve/api';
import {
  REDACTED,
  type Constraint,
  type ConstraintIndex,
  type ShownConstraint,
  type View,
  type Viewer,
} from '@reeve/constraints';
import type { PatchOperation } from '@reeve/engine';
import { EVERYTHING } from '../check/caller-lookups.ts';
import type { Finding, Origin } from '../check/finding.ts';
import type { Judgement } from '../check/trial.ts';

/** Who is shown what became of one object. */
export interface Reader {
  index: ConstraintIndex;
  viewer: Viewer;
  /** Of the object's namespace, or of none. */
  view: View;
  /** Whether they may create such an object, and so could hear the same objections from a dry run. */
  mayApply: boolean;
}

interface Sighting {
  constraint?: ShownConstraint;
  isNamed: boolean;
  /** Whether they get the origin's own words. */
  isTold: boolean;
}

export function constraintOf(index: ConstraintIndex, { group, ...ref }: Origin, rule?: string): Constraint | undefined {
  // The index takes any version of a kind for the same.
  const records = index.ofSource({ apiVersion: joinApiVersion(group, 'v1'), ...ref });
  return records.find(({ part }) => part === rule) ?? records[0];
}

async function sight({ index, viewer, view, mayApply }: Reader, origin: Origin, finding?: Finding): Promise<Sighting> {
  const record = constraintOf(index, origin, finding?.rule);
  if (!record) {
    // It is the manifest's own, or of a kind that no adapter reads.
    const home = origin.kind === 'Namespace' ? origin.name : origin.namespace;
    const isTold = home === view.namespace || (await viewer.may(EVERYTHING));
    return { isNamed: isTold, isTold };
  }
  const [shown] = view.namespace === '' ? await viewer.showReadable([record]) : [];
  if (!shown && mayApply && ['deny', 'warn', 'audit'].includes(finding?.outcome ?? '')) {
    const { constraint, said = false } = await view.showObjection(record, true);
    return { constraint, isNamed: said, isTold: said };
  }
  const [constraint] = shown ? [shown] : await view.show([record]);
  const isNamed = constraint !== undefined && constraint.name !== REDACTED;
  return {
    constraint,
    isNamed,
    isTold: isNamed && (constraint.namespace === view.namespace || constraint.detailLevel === 'full'),
  };
}

async function exceptionNames({ viewer, view }: Reader, exceptions: readonly Origin[]): Promise<string[]> {
  const nameOf = async ({ group, namespace, name }: Origin): Promise<string> =>
    namespace === view.namespace ||
    (await viewer.may({ verb: 'get', group, resource: 'policyexceptions', namespace, name }))
      ? `${namespace}/${name}`
      : REDACTED;
  return Promise.all(exceptions.map(nameOf));
}

export interface ShownFinding extends Sighting {
  finding: AnsweredFinding;
}

export async function showFinding(reader: Reader, found: Finding): Promise<ShownFinding> {
  const { outcome, origin, rule, summary, path, ofPods } = found;
  if (!origin) return { isNamed: false, isTold: true, finding: { outcome, message: summary, path, ofPods } };
  const sighting = await sight(reader, origin, found);
  const { constraint, isNamed, isTold } = sighting;
  // An exception's message names the exception, and a mutation's only says that it succeeded.
  const isWordy = outcome !== 'excepted' && (outcome !== 'mutate' || origin.kind === 'LimitRange');
  const words = isTold && isWordy ? found.message : undefined;
  const finding = {
    outcome,
    kind: isNamed ? origin.kind : constraint?.source.kind,
    policy: isNamed ? origin.name : REDACTED,
    rule: isNamed ? rule : undefined,
    message: words && outcome === 'unknown' ? `${summary} ${words}` : words || summary,
    path: isTold ? path : undefined,
    ofPods,
    exceptions: found.exceptions && (await exceptionNames(reader, found.exceptions)),
  };
  return { ...sighting, finding };
}

export function verdictOf(findings: readonly Pick<Finding, 'outcome'>[]): CheckedObject['verdict'] {
  const has = (wanted: Finding['outcome']): boolean => findings.some(({ outcome }) => outcome === wanted);
  return has('deny') ? 'blocked' : has('unknown') ? 'unknown' : 'admitted';
}

const ORDER: Finding['outcome'][] = ['deny', 'unknown', 'warn', 'audit', 'excepted', 'mutate'];

/** Takes a judgement through the privacy boundary. */
export async function showJudgement(
  reader: Reader,
  judgement: Judgement,
): Promise<{ shown: Omit<CheckedObject, 'kind' | 'name' | 'namespace'>; blocking: ShownConstraint[] }> {
  const all = await Promise.all(judgement.findings.map((finding) => showFinding(reader, finding)));
  // By what is shown, since the order of hidden names would give them away.
  const rank = ({ finding }: ShownFinding): string => `${ORDER.indexOf(finding.outcome)} ${finding.policy ?? ''}`;
  all.sort((a, b) => rank(a).localeCompare(rank(b)));
  const knowsValues = reader.mayApply || all.every(({ finding, isTold }) => isTold || finding.outcome !== 'mutate');
  const showPatch = (patch: PatchOperation[]): CheckedObject['mutations'] =>
    knowsValues ? patch : patch.map(({ op, path }) => ({ op, path }));
  const quota = await Promise.all(
    judgement.headroom.map(async ({ origin, ...figures }) => {
      const { constraint, isNamed } = await sight(reader, origin);
      return constraint && !constraint.metrics ? [] : [{ quota: isNamed ? origin.name : REDACTED, ...figures }];
    }),
  );
  return {
    shown: {
      operation: judgement.operation,
      verdict: verdictOf(judgement.findings),
      findings: all.map(({ finding }) => finding),
      mutations: showPatch(judgement.patch),
      podMutations: showPatch(judgement.podPatch),
      quota: quota.flat(),
    },
    blocking: all.flatMap(({ finding, constraint }) => (finding.outcome === 'deny' && constraint) || []),
  };
}
