import { describeObject, refOf, type KubeObject } from '@reeve/api';
import type { DesiredObject } from '@reeve/engine';
import { jsonEquals, overlay } from '@reeve/json';
import { isClassic } from '@reeve/policies';
import { coversEdit, policyToken, requestKey, RunError } from '@reeve/requests';
import {
  isLabelledFor,
  ORIGIN_ANNOTATION,
  originOf,
  TRIGGER_UID_LABEL,
  type Claim,
  type Origin,
} from '../outputs/origin.ts';
import {
  clustersPartOf,
  contentOf,
  metadataFor,
  released,
  withClaims,
  type Ownership,
} from '../outputs/output-form.ts';
import { digestOf, recordOf, type Holding } from './inventory.ts';
import type { PlanInput, Step } from './plan.ts';

/** Further triggers that want the same output are served by ticks alone. */
const MAX_CLAIMS = 8;

export interface Wish {
  desired: DesiredObject;
  claim: Claim;
  synchronize: boolean;
  holding: Holding | undefined;
}

function creation({ desired, claim, synchronize }: Wish, serverSide: boolean): Step {
  const object = { ...desired.object, metadata: metadataFor(desired, { created: true, claims: [claim] }) };
  const tracking = synchronize ? { created: true, wanted: contentOf(desired.object) } : undefined;
  return { write: { action: serverSide ? 'apply' : 'create', object }, tracking };
}

/** An object that another rule left behind, or that was never an output, is not this rule's to delete. */
function wasCreated(live: KubeObject, origin: Origin | undefined, { claim, holding }: Wish, input: PlanInput): boolean {
  if (!origin)
    return holding?.recorded.created ?? (!live.metadata.annotations?.[ORIGIN_ANNOTATION] && isLabelledFor(live, claim));
  const samePolicy = (other: Claim): boolean => policyToken(other.policy) === policyToken(claim.policy);
  return origin.created && origin.claims.some((other) => samePolicy(other) || input.isLive(other));
}

/** Waits in line behind the claim that decides the content. */
function queueing(live: KubeObject, origin: Origin, claims: Origin['claims']): Step {
  const object = withClaims(live, origin, claims);
  const write = jsonEquals(object.metadata, live.metadata)
    ? undefined
    : ({ action: 'update', before: live, object } as const);
  return { write, tracking: { created: origin.created }, recorded: recordOf(live, origin.created, undefined) };
}

function alignment(live: KubeObject, wish: Wish, ownership: Ownership, input: PlanInput): Step {
  const { desired, holding } = wish;
  const wanted = contentOf(desired.object);
  const present = contentOf(live);
  const metadata = metadataFor(desired, ownership, live);
  const digest = digestOf(wanted, live, input.key);
  const recordedDigest = holding?.recorded.digest ?? '';
  // The server adds defaults, so a difference is drift only if it is not what the last write of the same content gave.
  const aligned = digest === recordedDigest || jsonEquals(wanted, present);
  const recorded = recordOf(live, ownership.created, aligned ? digest : recordedDigest);
  if (aligned && jsonEquals(metadata, live.metadata)) return { recorded };

  const step = { tracking: { created: ownership.created, wanted }, recorded: holding && recorded };
  if (input.policy?.useServerSideApply) {
    const own = { ...metadataFor(desired, ownership), resourceVersion: live.metadata.resourceVersion };
    return { ...step, write: { action: 'apply', object: { ...desired.object, metadata: own } } };
  }
  const object = aligned
    ? { ...live, metadata }
    : { ...desired.object, ...clustersPartOf(live, desired.object), metadata };
  const overlaid = overlay(live, wanted);
  // When the rule has changed and yet adds nothing, it has dropped a field, which leaving fields alone would hide.
  const edited = recordedDigest !== '' && recordedDigest.split('.')[0] !== digest.split('.')[0];
  const gentler = edited && jsonEquals(overlaid, live) ? undefined : { ...overlaid, metadata };
  return { ...step, write: { action: 'update', before: live, object, gentler } };
}

function isOutputOf(live: KubeObject, claim: Claim): boolean {
  const claims = originOf(live)?.claims;
  return claims?.some(({ policy }) => policyToken(policy) === policyToken(claim.policy)) ?? isLabelledFor(live, claim);
}

const release = ({ holding }: Wish): Step => (holding ? planOrphaning(holding) : {});

/** Without `synchronize`, a GeneratingPolicy still writes its own output anew each time that its trigger is admitted. */
function refreshment(live: KubeObject, wish: Wish, input: PlanInput): Step {
  const { claim } = wish;
  const isOwn = isOutputOf(live, claim) && live.metadata.labels?.[TRIGGER_UID_LABEL] === claim.trigger.uid;
  if (!input.request.event || !isOwn || live.metadata.deletionTimestamp) return release(wish);
  return { write: alignment(live, wish, { created: true, claims: [claim] }, input).write };
}

/** Makes the cluster hold an output, in place if it is already there. */
export async function planOutput(wish: Wish, input: PlanInput): Promise<Step> {
  const { desired, claim } = wish;
  const serverSide = input.policy?.useServerSideApply ?? false;
  // An apply has no way to say "only if absent".
  const live = input.assumeNew && !serverSide ? undefined : await input.reader.get(refOf(desired.object));
  if (!live) return creation(wish, serverSide);
  const classic = isClassic(claim.policy);
  if (!wish.synchronize) return classic ? release(wish) : refreshment(live, wish, input);
  // Only a classic rule takes over an object that it did not make.
  if (!classic && !wish.holding && !isOutputOf(live, claim))
    return { note: `${describeObject(refOf(live))} exists and was not made by this policy, so it is left as it is` };
  if (live.metadata.deletionTimestamp && !wish.holding) {
    throw new RunError(`${describeObject(refOf(live))} is being deleted, and can be generated once it is gone`);
  }

  const origin = originOf(live);
  const isOwn = (other: Claim): boolean => requestKey(other) === requestKey(claim);
  const standing = (origin?.claims ?? []).filter((other) => isOwn(other) || input.isLive(other));
  const [first] = standing;
  // What a person just did decides the content. Anything else waits its turn, or two claims would fight for ever.
  if (origin && first && !isOwn(first) && !(classic && coversEdit(input.request))) {
    const line = standing.some(isOwn) ? standing.map((other) => (isOwn(other) ? claim : other)) : [...standing, claim];
    return queueing(live, origin, [first, ...line.slice(1, MAX_CLAIMS)]);
  }
  const others = standing.filter((other) => !isOwn(other)).slice(0, MAX_CLAIMS - 1);
  return alignment(live, wish, { created: wasCreated(live, origin, wish, input), claims: [claim, ...others] }, input);
}

/** Gives up an output: hands it to the next claim, deletes it if Reeve created it and it is not `spared`, and otherwise releases it. */
export function planRetirement({ live, origin, claim, recorded }: Holding, spared = false): Step {
  if (live.metadata.deletionTimestamp) return {};
  const [next, ...rest] = origin?.claims.filter((other) => other !== claim) ?? [];
  if (origin && next)
    return { write: { action: 'update', before: live, object: withClaims(live, origin, [next, ...rest]) }, recorded };
  if (recorded.created && !spared) return { write: { action: 'delete', before: live }, recorded };
  return { write: { action: 'update', before: live, object: released(live) }, recorded };
}

/** Stops following an output, and notes on it that it stays. Its labels remain, so the rule finds it if it returns. */
export function planOrphaning({ live, origin, claim, recorded }: Holding): Step {
  if (!origin || claim?.fate !== 'delete') return {};
  const kept = (other: Claim): Claim => (other === claim ? { ...claim, fate: 'keep' } : other);
  const [first, ...rest] = origin.claims;
  return {
    write: { action: 'update', before: live, object: withClaims(live, origin, [kept(first), ...rest.map(kept)]) },
    recorded,
  };
}
