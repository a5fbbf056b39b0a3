import type { AnsweredStep, RemediationAnswer, RemediationQuestion } from '@reeve/answers';
import { Refusal } from '@reeve/callers';
import {
  attributeDenial,
  REDACTED,
  type Constraint,
  type ShownConstraint,
  type View,
  type Viewer,
} from '@reeve/constraints';
import type { Denial } from '@reeve/denials';
import { examine, type Answering } from './live-workload.ts';
import { requireWorkload } from './query.ts';

/** Without a workload in the question, this many of those that the constraint applies to are examined. */
const MAX_EXAMINED = 10;

type Pair = { record: Constraint; shown: ShownConstraint };

/** Those that have refused something here, as the refusal, its Event and `explain` showed them. */
function objectorsAmong(view: View, records: readonly Constraint[], denials: readonly Denial[]): Promise<Pair[]> {
  const objectors = new Set(
    denials.flatMap((denial) => attributeDenial(denial, records)).map(({ constraint }) => constraint),
  );
  return Promise.all(
    [...objectors].map(async (record) => ({ record, shown: (await view.showObjection(record, undefined)).constraint })),
  );
}

/** By what the caller is shown, so that a hidden name is as unknown as one that does not exist. */
function named(pairs: readonly Pair[], name: string): Pair[] {
  const having = (field: (shown: ShownConstraint) => string | undefined): Pair[] =>
    pairs.filter(({ shown }) => field(shown) === name);
  // An objection names a record, and gives its real uid, to someone for whom it is otherwise hidden.
  const byUid = pairs.filter(({ record, shown }) => record.uid === name || shown.uid === name);
  const byName = name === REDACTED ? [] : [...having((shown) => shown.name), ...having((shown) => shown.source.name)];
  return [...byUid, ...byName];
}

export async function answerRemediation(
  replica: Answering,
  viewer: Viewer,
  { namespace, name, workload }: RemediationQuestion,
): Promise<RemediationAnswer> {
  const { index, workloads, denials } = replica;
  const view = await viewer.enter(namespace);
  const records = index.inNamespace(namespace);
  const objectors = await objectorsAmong(view, records, denials.inNamespace(namespace));
  const pairs = named([...objectors, ...(await view.showEach(records))], name);
  const [first] = pairs;
  if (!first) {
    const hint = 'for one whose name is hidden from you, give its uid';
    throw new Refusal(404, `no constraint of that name applies in the namespace ${namespace}: ${hint}`);
  }
  const refusing = pairs
    .map(({ record }) => record)
    .filter(({ constraintType }) => ['Admission', 'ResourceLimit'].includes(constraintType));
  const affected = workload
    ? [requireWorkload(replica, view, workload)]
    : [...new Set(refusing.flatMap((record) => workloads.affectedBy(record, index.placeOf(namespace))))];
  const patches: AnsweredStep[] = [];
  for (const each of affected.slice(0, MAX_EXAMINED))
    patches.push(...((await (await examine(replica, viewer, each))?.patchFor(refusing)) ?? []));
  const { summary, steps } = first.shown.remediation;
  return { constraint: first.shown, summary, steps: [...patches, ...steps] };
}
