import { compileSelector, kindKey, objectKey, type KindRef } from '@reeve/api';
import { claimOf } from '@reeve/background';
import type { CompiledPolicy } from '@reeve/engine';
import { canonicalJson } from '@reeve/json';
import { isNewerVersion, type Mirror } from '@reeve/kube';
import { backgroundRules, stillTracks } from '@reeve/policies';
import { ANY_VERSION, requestKey, versionOfRead, type Read, type RecordedOutput } from '@reeve/requests';
import type { Pair } from './pair-index.ts';
import type { OutputView, ReadView } from './views.ts';

/** The cluster as the watches show it. A mirror is `undefined` while its watch knows nothing. */
export interface ClusterView {
  outputs(kind: KindRef): Mirror<OutputView> | undefined;
  triggers(kind: KindRef): Mirror<string> | undefined;
  reads(kind: KindRef): Mirror<ReadView> | undefined;
  /** In how many polls something of a kind that rules read was found to have changed. */
  changesTo(kind: KindRef): number;
}

/** A worker records an output a moment after it creates it. One that stays unrecorded for this long never will be. */
export const RECORDING_GRACE_MS = 5_000;

/** Absence from a mirror means something only once its watch has passed the version at which the object was known. */
function hasPassed(mirror: Mirror<unknown>, resourceVersion: string): boolean {
  return !isNewerVersion(resourceVersion, mirror.resourceVersion);
}

/**
 * Compares what pairs recorded with what the watches show. It is level-triggered, so the order in which records and
 * events arrive does not matter. Make one for each round of checks: it remembers what lists would find.
 */
export class DriftCheck {
  readonly #cluster: ClusterView;
  readonly #now: number;
  readonly #listVersions = new Map<string, string>();

  constructor(cluster: ClusterView, now: number) {
    this.#cluster = cluster;
    this.#now = now;
  }

  /** Each way in which the pair is out of date. `tooEarly` asks for another look after the grace period. */
  of(pair: Pair, policy: CompiledPolicy | undefined): { differences: string[]; tooEarly: boolean } {
    const rules = pair.result?.rules ?? [];
    const differences = [
      ...this.#ofTrigger(pair),
      ...rules.flatMap(({ rule }) =>
        backgroundRules(policy).some(({ name }) => name === rule) ? [] : `rule ${rule} went`,
      ),
      ...rules.flatMap(({ reads }) => reads.flatMap((read) => this.#ofRead(read))),
      ...rules.flatMap(({ outputs }) => outputs.flatMap((output) => this.#ofOutput(output, pair))),
    ];
    const recorded = new Set(rules.flatMap(({ outputs }) => outputs.map(objectKey)));
    let tooEarly = false;
    for (const output of pair.outputs) {
      const claim = claimOf(pair, output);
      if (
        !claim ||
        recorded.has(objectKey(output.ref)) ||
        !(stillTracks(policy, claim.rule) || claim.fate === 'delete')
      )
        continue;
      if (this.#now - output.seenAt < RECORDING_GRACE_MS) tooEarly = true;
      else differences.push(`${objectKey(output.ref)} at ${output.changedAt} is not on record`);
    }
    return { differences, tooEarly };
  }

  #ofTrigger({ result }: Pair): string[] {
    if (!result?.trigger.uid) return [];
    const { uid, seenAt = '' } = result.trigger;
    const mirror = this.#cluster.triggers(result.trigger);
    return mirror && hasPassed(mirror, seenAt) && mirror.get(result.trigger) !== uid ? [`trigger ${uid} went`] : [];
  }

  #ofOutput(recorded: RecordedOutput, pair: Pair): string[] {
    const mirror = this.#cluster.outputs(recorded);
    if (!mirror || !hasPassed(mirror, recorded.resourceVersion)) return [];
    const output = mirror.get(recorded);
    if (!output) return [`${objectKey(recorded)} went after ${recorded.resourceVersion}`];
    // While another claim decides the content, changes are that claim's business.
    const [first] = output.claims;
    if (first && requestKey(first) !== pair.key) return [];
    return isNewerVersion(output.changedAt, recorded.resourceVersion)
      ? [`${objectKey(recorded)} is at ${output.changedAt}`]
      : [];
  }

  #ofRead({ version, ...read }: Read): string[] {
    const mirror = this.#cluster.reads(read);
    if (!mirror || (read.name !== undefined && !hasPassed(mirror, version))) return [];
    // Such a read is never known to be current. What has been reported is not published again until this count moves.
    if (version === ANY_VERSION) return [`${kindKey(read)} has changed ${this.#cluster.changesTo(read)} times`];
    const { name = '' } = read;
    const present = name ? (mirror.get({ ...read, name })?.resourceVersion ?? '') : this.#listVersion(read, mirror);
    return present === version ? [] : [`${objectKey({ ...read, name })} went from ${version} to ${present}`];
  }

  #listVersion(read: Omit<Read, 'version'>, mirror: Mirror<ReadView>): string {
    const key = canonicalJson(read);
    const known = this.#listVersions.get(key);
    if (known !== undefined) return known;
    const selects = compileSelector(read.selector ?? {});
    const prefix = read.namespace ? `${read.namespace}/` : '';
    const found = [...mirror.entries].filter(([name, { labels }]) => name.startsWith(prefix) && selects(labels));
    const version = versionOfRead(found.map(([, { resourceVersion }]) => resourceVersion));
    this.#listVersions.set(key, version);
    return version;
  }
}
