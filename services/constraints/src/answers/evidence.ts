import type { ExplainAnswer } from '@reeve/answers';
import {
  attributeDenial,
  attributeRefusal,
  readWorkloadName,
  REDACTED,
  topOwnerOf,
  type Cause,
  type Constraint,
  type OwnerRef,
  type View,
} from '@reeve/constraints';
import { DENIAL_LIFE_MS, type Denial } from '@reeve/denials';
import { sightingsInEvent, WARNINGS } from '../correlator/sighting.ts';
import type { Replica } from '../replica.ts';
import { nameOfSubject } from './denials.ts';

/** Causes that are known, and not guessed. `lead` names none of them. */
export interface Evidence {
  basis: ExplainAnswer['basis'];
  lead: string;
  causes: Cause[];
}

export interface Scene {
  namespace: string;
  /** All of the namespace's. */
  constraints: readonly Constraint[];
}

/** Shorter messages turn up in unrelated text. */
const TELLING_LENGTH = 20;
const squeezed = (text: string): string => text.replace(/[\s'"\\]+/g, '');

function ofDenial(denial: Denial, { constraints }: Scene): Evidence & { at: number } {
  const { at, subject } = denial;
  const lead = `Admission refused the ${subject.kind} ${nameOfSubject(denial)} at ${new Date(at).toISOString()}.`;
  return { basis: 'recorded-denial', lead, causes: attributeDenial(denial, constraints), at };
}

/** Their refusals give a bound or a level, and no name. */
const NAMELESS_ADAPTERS = ['limitrange', 'podsecurity'];

/**
 * The constraints that the reader may refer to: those whose names they are shown, as they are or as the cause of a
 * recorded denial. Anyone can make up an error, so any other name must be as unknown as one that does not exist.
 */
async function nameable(view: View, { constraints }: Scene, denials: readonly Denial[]): Promise<Constraint[]> {
  const objectors = new Set(
    denials.flatMap((denial) => attributeDenial(denial, constraints)).map(({ constraint }) => constraint),
  );
  const each = (await view.showEach(constraints)).map(async ({ record, shown }) => {
    const { name } = objectors.has(record) ? (await view.showObjection(record, undefined)).constraint : shown;
    return name !== REDACTED || NAMELESS_ADAPTERS.includes(record.adapter) ? [record] : [];
  });
  return (await Promise.all(each)).flat();
}

/** The recorded denial that the text repeats, or else the constraints that it names. */
export async function evidenceInText(
  { denials }: Replica,
  view: View,
  scene: Scene,
  text: string,
): Promise<Evidence | undefined> {
  if (text === '') return undefined;
  const recorded = denials.inNamespace(scene.namespace);
  const named = attributeRefusal(text, await nameable(view, scene, recorded));
  const said = squeezed(text);
  const repeating = recorded.filter((denial) => {
    const causes = attributeDenial(denial, scene.constraints);
    const isSame = (cause: Cause): boolean => causes.some(({ constraint }) => constraint.uid === cause.constraint.uid);
    const isQuoted = ({ reason }: Cause): boolean =>
      (named.length > 0 || reason.length >= TELLING_LENGTH) && said.includes(squeezed(reason));
    // The text of a classic denial says which object it was about, and many objects get the same message.
    const about = /resource (\w+)\/([^/\s]*)\/(\S*) was blocked/.exec(text)?.[3];
    return causes.some(isQuoted) && named.every(isSame) && (about === undefined || about === denial.subject.name);
  });
  const [latest] = repeating;
  if (latest && (repeating.length === 1 || named.length === 0)) return ofDenial(latest, scene);
  return named.length > 0 ? { basis: 'named-in-error', lead: 'The error names its cause.', causes: named } : undefined;
}

/** The latest refusal of a workload or of what it makes. The workload need not exist: it may be what was refused. */
export async function evidenceOnWorkload(
  { denials, kube }: Replica,
  scene: Scene,
  workload: string,
): Promise<Evidence | undefined> {
  const { namespace, constraints } = scene;
  const { name, takesKind } = readWorkloadName(workload);
  const isIt = (ref: OwnerRef): boolean => ref.name === name && takesKind(ref.kind);
  // A controller names what it makes after itself, which spares reading the owners of everything else.
  const belongs = async (ref: OwnerRef | undefined): Promise<boolean> =>
    ref !== undefined &&
    (isIt(ref) || (ref.name.startsWith(name.slice(0, 40)) && isIt(await topOwnerOf(kube, { ...ref, namespace }))));

  const found: (Evidence & { at: number })[] = [];
  for (const denial of denials.inNamespace(namespace))
    if (isIt(denial.subject) || (await belongs(denial.owner))) found.push(ofDenial(denial, scene));
  const [recorded] = found;
  // A controller's Event follows the denial that it tells of, and says less.
  const isRecorded = ({ constraint }: Cause): boolean =>
    recorded?.causes.some((each) => each.constraint.uid === constraint.uid) ?? false;
  for await (const { items } of kube.pages({ ...WARNINGS, namespace, fields: 'type=Warning,reason=FailedCreate' })) {
    for (const event of items) {
      const causes = sightingsInEvent(event, { inNamespace: () => [...constraints] });
      const [first] = causes;
      if (!first || causes.every(isRecorded) || first.at < Date.now() - DENIAL_LIFE_MS) continue;
      const { object, at } = first;
      if (!(await belongs(object))) continue;
      const lead = `The ${object.kind} ${object.name} failed to create a Pod at ${new Date(at).toISOString()}.`;
      found.push({ basis: 'event', lead, causes, at });
    }
  }
  return found.filter(({ causes }) => causes.length > 0).sort((a, b) => b.at - a.at)[0];
}
