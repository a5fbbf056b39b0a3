import { describeFinding, type AnsweredStep, type ExplainAnswer, type ExplainQuestion } from '@reeve/answers';
import { Refusal } from '@reeve/callers';
import { readRefusal, REDACTED, worstFirst, type ShownConstraint, type View, type Viewer } from '@reeve/constraints';
import { evidenceInText, evidenceOnWorkload, type Evidence } from './evidence.ts';
import { guessFrom, suspectsIn } from './guesses.ts';
import { examine, type Answering, type Examination } from './live-workload.ts';
import { requireWorkload } from './query.ts';
import { constraintOf, showFinding } from './shown-judgement.ts';
import { readTraffic } from './traffic.ts';

type Explanation = Omit<ExplainAnswer, 'errorMessage'>;

/** Past this many candidates, their steps would bury the answer. */
const MAX_ADVISED = 3;

function stepsOf(constraints: readonly ShownConstraint[], patches: readonly AnsweredStep[] = []): AnsweredStep[] {
  const steps = [...patches, ...constraints.slice(0, MAX_ADVISED).flatMap(({ remediation }) => remediation.steps)];
  return [...new Map(steps.map((step) => [JSON.stringify(step), step])).values()];
}

async function fromEvidence(
  view: View,
  { basis, lead, causes }: Evidence,
  examined?: Examination,
): Promise<Explanation> {
  const objections = await Promise.all(causes.map(({ constraint, reason }) => view.showObjection(constraint, reason)));
  const lines = objections.map(({ constraint: { source, name, summary }, said }) =>
    name === REDACTED ? summary : `${source.kind} ${name}: ${said ?? summary}`,
  );
  const matchingConstraints = objections.map(({ constraint }) => constraint);
  const patches = await examined?.patchFor(causes.map(({ constraint }) => constraint));
  const since = examined?.denials.length === 0 ? ['Evaluated as it is now, the workload shows no such refusal.'] : [];
  return {
    explanation: [lead, ...lines, ...since].join('\n'),
    confidence: since.length > 0 && basis !== 'named-in-error' ? 'medium' : 'high',
    basis,
    matchingConstraints,
    remediationSteps: stepsOf(matchingConstraints, patches),
  };
}

async function fromEvaluation(examined: Examination): Promise<Explanation> {
  const { reader, denials } = examined;
  const shown = await Promise.all(denials.map((denial) => showFinding(reader, denial)));
  const matchingConstraints = [
    ...new Map(shown.flatMap(({ constraint }) => (constraint ? [[constraint.uid, constraint] as const] : []))).values(),
  ];
  const records = denials.flatMap(({ origin, rule }) => (origin && constraintOf(reader.index, origin, rule)) ?? []);
  const lead = 'No refusal of this workload is on record, but applied again now it would be refused.';
  return {
    explanation: [lead, ...shown.map(({ finding }) => describeFinding(finding)).sort()].join('\n'),
    confidence: 'medium',
    basis: 'evaluation',
    matchingConstraints,
    remediationSteps: stepsOf(matchingConstraints, await examined.patchFor(records)),
  };
}

async function explain(replica: Answering, viewer: Viewer, question: ExplainQuestion): Promise<Explanation> {
  const { namespace, errorMessage: text = '', workload: name } = question;
  const { index, workloads } = replica;
  const view = await viewer.enter(namespace);
  const scene = { namespace, constraints: index.inNamespace(namespace) };
  const workload = name === undefined ? undefined : workloads.find(namespace, name);
  const examining = async (): Promise<Examination | undefined> => workload && examine(replica, viewer, workload);

  const inText = await evidenceInText(replica, view, scene, text);
  if (inText) return fromEvidence(view, inText, await examining());
  if (readRefusal(text).length > 0) {
    const explanation =
      'The error names a policy, limit or webhook that is not among those you are shown in this namespace. It may be hidden from you, it may have changed or gone, or the error may be from another namespace.';
    return { explanation, confidence: 'low', basis: 'none', matchingConstraints: [], remediationSteps: [] };
  }
  if (name !== undefined && !readTraffic(text)) {
    const [onWorkload, examined] = await Promise.all([evidenceOnWorkload(replica, scene, name), examining()]);
    if (onWorkload) {
      const explanation = await fromEvidence(view, onWorkload, examined);
      // The refusal is certain, but not that the error is about it.
      return text === '' ? explanation : { ...explanation, confidence: 'medium' };
    }
    if (examined?.denials.length) return fromEvaluation(examined);
    if (text === '') requireWorkload(replica, view, name);
  }
  const suspects = await suspectsIn(view, index.inNamespace(namespace, { workload }));
  const { candidates, ...guess } = guessFrom(text, suspects, workload !== undefined);
  const matchingConstraints = candidates.map(({ shown }) => shown).sort(worstFirst);
  const unfound =
    name !== undefined && !workload ? [`There is no workload ${name} here, so this is about the whole namespace.`] : [];
  return {
    ...guess,
    explanation: [...unfound, guess.explanation].join('\n'),
    matchingConstraints,
    remediationSteps: guess.basis === 'none' ? [] : stepsOf(matchingConstraints),
  };
}

/** From the surest source that has something to say: the error's own words, the record, an evaluation, and last a guess. */
export async function answerExplain(
  replica: Answering,
  viewer: Viewer,
  question: ExplainQuestion,
): Promise<ExplainAnswer> {
  const errorMessage = question.errorMessage?.trim() ?? '';
  if (errorMessage === '' && !question.workload) throw new Refusal(400, 'give an error message, a workload, or both');
  return { errorMessage, ...(await explain(replica, viewer, { ...question, errorMessage })) };
}
