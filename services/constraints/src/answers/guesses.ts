import type { ExplainAnswer } from '@reeve/answers';
import type { Constraint, ConstraintType, ShownConstraint, View } from '@reeve/constraints';
import { mayAllow, readTraffic, type Traffic } from './traffic.ts';

/** What a guess may rest on. `ports` is absent when the reader may not know them. */
export type Suspect = Pick<Constraint, 'constraintType' | 'adapter' | 'ports' | 'details'> & { shown: ShownConstraint };

/** A guess is made from no more than its reader is shown, or a hidden port or type could be found by asking about each. */
export async function suspectsIn(view: View, constraints: readonly Constraint[]): Promise<Suspect[]> {
  return (await view.showEach(constraints)).map(({ record: { adapter, details }, shown }) => {
    const { constraintType, ports } = shown;
    return { constraintType, adapter, ports, details: ports ? details : {}, shown };
  });
}

/** What can be said of an error that names no constraint. Its explanation names none either. */
export type Guess = Pick<ExplainAnswer, 'explanation' | 'confidence' | 'basis'> & { candidates: Suspect[] };

/** A quota's refusal also says "forbidden", so its words come first. */
const WORDINGS: [ConstraintType, RegExp, string][] = [
  ['ResourceLimit', /quota|limit exceeded|insufficient|\b(cpu|memory|storage)\b/i, 'a limit on resources'],
  ['MeshPolicy', /RBAC: access denied|upstream connect error|\bm?tls handshake/i, 'a service mesh'],
  ['Admission', /denied|rejected|forbidden|admission|webhook|not allowed|policy violation|constraint/i, 'admission'],
];

/** Network policies add up: traffic passes if any that selects the Pod allows it. */
function guessTraffic(traffic: Traffic, constraints: readonly Suspect[], knowsWorkload: boolean): Guess {
  const { direction, port, protocol, wasRefused } = traffic;
  const ofType = (type: ConstraintType): Suspect[] =>
    constraints.filter(({ constraintType }) => constraintType === type);
  const [own, opposite] =
    direction === 'egress'
      ? (['NetworkEgress', 'NetworkIngress'] as const)
      : (['NetworkIngress', 'NetworkEgress'] as const);
  const selecting = ofType(own);
  const what = port ? `${direction} on port ${port}/${protocol}` : direction;
  const scope = knowsWorkload ? 'this workload' : 'this namespace';
  const guess = (confidence: Guess['confidence'], explanation: string, candidates: Suspect[]): Guess => ({
    basis: 'network',
    confidence,
    explanation: wasRefused
      ? `${explanation} A refused connection more often means that nothing listens there.`
      : explanation,
    candidates,
  });
  if (selecting.length === 0)
    return guess(
      'low',
      `No network policy restricts the ${direction} of ${scope}. One may apply at the other end.`,
      knowsWorkload ? [] : ofType(opposite),
    );
  if (selecting.some(({ ports }) => ports === undefined))
    return guess(
      'medium',
      `These restrict the ${direction} of ${scope}. You are not shown all the ports that they allow.`,
      selecting,
    );
  const closed = selecting.filter((each) => (port ? !mayAllow(each, traffic) : each.details.deniesAll === true));
  if (closed.length === selecting.length) {
    // Another plugin's deny rules may be about other traffic altogether.
    const isCertain = knowsWorkload && !wasRefused && closed.every(({ adapter }) => adapter === 'networkpolicy');
    const doubt = knowsWorkload ? '' : ' Name the workload to see which of them select it.';
    return guess(isCertain ? 'high' : 'medium', `No network policy of ${scope} allows ${what}.${doubt}`, closed);
  }
  if (!knowsWorkload && closed.length > 0)
    return guess(
      'medium',
      `These do not allow ${what}, though another policy may. Name the workload to see which select it.`,
      closed,
    );
  if (!port) return guess('medium', `These restrict the ${direction} of ${scope}. The error names no port.`, selecting);
  return guess(
    'low',
    `A network policy allows ${what}, but perhaps not for this peer, and one may apply at the other end.`,
    selecting,
  );
}

/** `constraints` are those of the workload, if it is known. */
export function guessFrom(text: string, constraints: readonly Suspect[], knowsWorkload: boolean): Guess {
  const traffic = readTraffic(text);
  if (traffic) return guessTraffic(traffic, constraints, knowsWorkload);
  if (/is forbidden: User "[^"]*" cannot /.test(text))
    return {
      basis: 'wording',
      confidence: 'low',
      explanation: 'RBAC refused this, and no constraint did: the user lacks a role.',
      candidates: [],
    };
  for (const [type, words, cause] of WORDINGS) {
    const candidates = words.test(text) ? constraints.filter(({ constraintType }) => constraintType === type) : [];
    if (candidates.length === 0) continue;
    const explanation = `The error names no constraint, but its words suggest ${cause}.`;
    return { basis: 'wording', confidence: candidates.length === 1 ? 'medium' : 'low', explanation, candidates };
  }
  return {
    basis: 'none',
    confidence: 'low',
    explanation: 'Nothing ties this to a constraint. These are all that apply.',
    candidates: [...constraints],
  };
}
