import type { KindRef, KubeObject } from '@reeve/api';
import type { Viewer } from '@reeve/constraints';
import type { ApiCall, DigestAnswer, Eventually, Lookups, SignatureAnswer } from '@reeve/engine';
import { memberAt, type Json } from '@reeve/json';
import type { Access, Discovery } from '@reeve/kube';
import { SecretValues } from '@reeve/lookups';
import { messageOf } from '@reeve/runtime';

/** Who asks for a check. */
export type Asker = Pick<Viewer, 'user' | 'may'>;

export const WITHHELD = 'it reads something that you may not read';

/** For what RBAC has no name for: a call to a service or a registry, a GlobalContextEntry's data, an unusual path. */
export const EVERYTHING: Access = { verb: '*', group: '*', resource: '*' };
const SEGMENT = '[\\w:][-\\w.:]*';
const RESOURCE_PATH = new RegExp(
  `^/(?:api|apis/(?<group>${SEGMENT}))/${SEGMENT}/(?:namespaces/(?<namespace>${SEGMENT})/)?(?<resource>${SEGMENT})(?:/(?<name>${SEGMENT}))?/?(?:\\?|$)`,
);
const ACCESS_REVIEWS = '/apis/authorization.k8s.io/v1/subjectaccessreviews';

/** `undefined` when anyone may ask, as with a review of their own access. */
export function accessBehind({ method, path, body }: ApiCall, { username, groups }: Asker['user']): Access | undefined {
  if (method === 'POST' && path === ACCESS_REVIEWS) {
    const asked = memberAt(body, 'spec', 'groups') ?? [];
    const isOwn = Array.isArray(asked) && asked.every((group) => typeof group === 'string' && groups.includes(group));
    if (isOwn && memberAt(body, 'spec', 'user') === username) return undefined;
    return { verb: 'create', group: 'authorization.k8s.io', resource: 'subjectaccessreviews' };
  }
  const { group = '', namespace, resource, name } = (method === 'GET' && RESOURCE_PATH.exec(path)?.groups) || {};
  // No resources, though they stand in the place of one: a prefix of old routes, and a Namespace's subresources.
  if (!resource || ['watch', 'status', 'finalize'].includes(resource)) return EVERYTHING;
  const isNamespace = group === '' && resource === 'namespaces';
  return { verb: name ? 'get' : 'list', group, resource, namespace: isNamespace ? name : namespace, name };
}

/** Admission may have pull Secrets that this process may not read. */
function ifSignedIn<T extends DigestAnswer | SignatureAnswer>(answer: T): T {
  if ('problem' in answer && answer.problem.startsWith('UNAUTHORIZED')) throw new Error(answer.problem);
  return answer;
}

/**
 * Lets rules look up only what the asker could read for themselves, since a message, a patch or the verdict itself may
 * give it away. The object's own Namespace is the exception: the asker has been admitted to it.
 */
export class CallerLookups {
  /** Of the Secrets that were looked up. */
  readonly secrets = new SecretValues();
  /** The messages of the lookups that were withheld or that failed. A rule that ends in one has given no verdict. */
  readonly #failures = new Set<string>();
  readonly #asker: Asker;
  readonly #discovery: Discovery;
  readonly #namespace: KubeObject | undefined;

  constructor(asker: Asker, discovery: Discovery, namespace: KubeObject | undefined) {
    this.#asker = asker;
    this.#discovery = discovery;
    this.#namespace = namespace;
  }

  failedWith(message: string): boolean {
    return [...this.#failures].some((failure) => message.includes(failure));
  }

  confine(live: Lookups): Lookups {
    const own = this.#namespace;
    const { registry } = live;
    const onKind = async (verb: string, ref: KindRef & Partial<Access>, subresource = ''): Promise<Access> => {
      const { group, plural, namespaced } = await this.#discovery.resolve(ref);
      const { name } = ref;
      // A rule may give a cluster-scoped object a namespace, which the read ignores and a RoleBinding would satisfy.
      const namespace = namespaced ? ref.namespace : undefined;
      return { verb, group, resource: subresource ? `${plural}/${subresource}` : plural, namespace, name };
    };
    return {
      get: (ref, subresource) =>
        own && ref.apiVersion === 'v1' && ref.kind === 'Namespace' && ref.name === own.metadata.name
          ? own
          : this.#read(onKind('get', ref, subresource), () => live.get(ref, subresource)),
      list: (query) => this.#read(onKind('list', query), () => live.list(query)),
      call: (call) => this.#read(accessBehind(call, this.#asker.user), () => live.call(call)),
      http: (call) =>
        this.#guard(EVERYTHING, async () => {
          const answer = await live.http(call);
          // Admission may have a route to the service that this process lacks.
          if ('problem' in answer) throw new Error(answer.problem);
          return answer;
        }),
      globalEntry: (name, projection) => this.#read(EVERYTHING, () => live.globalEntry(name, projection)),
      image: (reference, access) => this.#guard(EVERYTHING, () => live.image(reference, access)),
      registry: registry && {
        digestOf: (image, access) =>
          this.#guard(EVERYTHING, async () => ifSignedIn(await registry.digestOf(image, access))),
        verify: (question) => this.#guard(EVERYTHING, async () => ifSignedIn(await registry.verify(question))),
      },
      isNamespaced: (kind) => live.isNamespaced(kind),
      resolveKinds: (selector) => live.resolveKinds(selector),
      now: () => live.now(),
      seed: () => live.seed(),
      settings: live.settings?.bind(live),
    };
  }

  async #read<T extends Json | undefined>(
    needed: Eventually<Access | undefined>,
    look: () => Eventually<T>,
  ): Promise<T> {
    const found = await this.#guard(needed, look);
    this.secrets.notice(found);
    return found;
  }

  async #guard<T>(needed: Eventually<Access | undefined>, look: () => Eventually<T>): Promise<T> {
    try {
      const access = await needed;
      if (access && !(await this.#asker.may(access))) throw new Error(WITHHELD);
      return await look();
    } catch (error) {
      this.#failures.add(messageOf(error));
      throw error;
    }
  }
}
