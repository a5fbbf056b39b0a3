import { objectKey, type KubeObject, type ObjectMeta } from '@reeve/api';
import { canonicalJson } from '@reeve/json';
import { hasStatus, KindNotServedError, type KubeClient } from '@reeve/kube';
import type { Notice, NoticeLane } from '@reeve/reporting';
import type { Subject } from '@reeve/reports';

/** `pending` while the operation may yet be stored, and `void` once it is known that there is nothing to report on. */
export type Location = Subject | 'pending' | 'void';

/** `creationTimestamp` counts whole seconds, on another machine's clock. */
const CLOCK_SLACK_MS = 3_000;
/** The API server gives a request this long. */
export const STORAGE_TIMEOUT_MS = 60_000;

function wasCreatedBy({ at }: Notice, { creationTimestamp = '' }: ObjectMeta): boolean {
  const delay = Date.parse(creationTimestamp) - at;
  return delay > -CLOCK_SLACK_MS && delay < STORAGE_TIMEOUT_MS;
}

function bearsMarks({ awaits: { generation = 0, labels = {} } = {} }: Notice, live: ObjectMeta): boolean {
  return (
    (live.generation ?? 0) >= generation && Object.entries(labels).every(([key, value]) => live.labels?.[key] === value)
  );
}

/** What the resource, as just read, shows of the operation that a notice is about. */
export function locationIn(notice: Notice, live: ObjectMeta | undefined): Location {
  const { subject, awaits } = notice;
  const isAwaitedCreation = awaits !== undefined && awaits.replacedVersion === undefined;
  const isSame = live && (subject.uid === undefined ? wasCreatedBy(notice, live) : live.uid === subject.uid);
  if (!isSame) return isAwaitedCreation ? 'pending' : 'void';
  if (live.resourceVersion === awaits?.replacedVersion) return 'pending';
  if (live.deletionTimestamp || !bearsMarks(notice, live)) return 'void';
  return { ...subject, name: live.name ?? subject.name, uid: live.uid ?? '' };
}

/**
 * A fan-out is about resources that were just listed, so a read of each would tell nothing new. If one has gone since,
 * the garbage collector removes its report.
 */
export function trustedSubjectOf({ subject, awaits }: Notice, lane: NoticeLane): Subject | undefined {
  return lane === 'bulk' && !awaits && subject.uid !== undefined ? { ...subject, uid: subject.uid } : undefined;
}

/** Finds the stored resources that the notices of one batch are about. It asks each question once. */
export class Locator {
  readonly #kube: Pick<KubeClient, 'metadataOf' | 'list'>;
  readonly #claim: (subject: Subject, notice: Notice) => boolean;
  readonly #named = new Map<string, Promise<ObjectMeta | undefined>>();
  readonly #siblings = new Map<string, Promise<KubeObject[]>>();

  /** `claim` gives a resource to a notice that has no name, unless another notice of the same rule has it. */
  constructor(kube: Pick<KubeClient, 'metadataOf' | 'list'>, claim: (subject: Subject, notice: Notice) => boolean) {
    this.#kube = kube;
    this.#claim = claim;
  }

  async locate(notice: Notice): Promise<Location> {
    const { subject } = notice;
    try {
      return subject.name === ''
        ? await this.#amongSiblings(notice)
        : locationIn(notice, await this.#metadataOf(subject));
    } catch (error) {
      if (error instanceof KindNotServedError) return 'void';
      if (!hasStatus(error, 403)) throw error;
      // The sender's word has to do. If it is wrong, the garbage collector removes a report whose owner never existed.
      return subject.uid === undefined ? 'void' : { ...subject, uid: subject.uid };
    }
  }

  #metadataOf(subject: Notice['subject']): Promise<ObjectMeta | undefined> {
    const key = objectKey(subject);
    const read = this.#named.get(key) ?? this.#kube.metadataOf(subject);
    this.#named.set(key, read);
    return read;
  }

  async #amongSiblings(notice: Notice): Promise<Location> {
    const { apiVersion, kind, namespace } = notice.subject;
    const query = {
      apiVersion,
      kind,
      namespace,
      selector: { matchLabels: notice.awaits?.labels ?? {} },
      metadataOnly: true,
    };
    const question = canonicalJson(query);
    const listing = this.#siblings.get(question) ?? this.#kube.list(query);
    this.#siblings.set(question, listing);
    const candidates = (await listing)
      .map(({ metadata }) => metadata)
      .filter((each) => each.generateName === notice.awaits?.generateName && wasCreatedBy(notice, each))
      .sort((a, b) => Date.parse(a.creationTimestamp ?? '') - Date.parse(b.creationTimestamp ?? ''));
    for (const candidate of candidates) {
      const location = locationIn(notice, candidate);
      if (typeof location !== 'string' && this.#claim(location, notice)) return location;
    }
    return 'pending';
  }
}
