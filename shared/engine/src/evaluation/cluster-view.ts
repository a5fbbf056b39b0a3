import { formatSelector, kindKey, splitApiVersion, type KindRef, type KubeObject, type ObjectRef } from '@reeve/api';
import type { Json, JsonObject } from '@reeve/json';
import { hasWildcard } from '@reeve/wildcard';
import type { DigestAnswer, Registry, RegistryAccess, SignatureAnswer, SignatureQuestion } from '../images/registry.ts';
import type {
  ApiCall,
  Eventually,
  HttpAnswer,
  HttpCall,
  KindSelector,
  ListQuery,
  Lookups,
  ServedKind,
} from '../lookups.ts';
import { apiPathProblem } from './api-path.ts';
import { EvaluationError } from './evaluation-error.ts';
import { Suspension } from './eventually.ts';

type Place = KindRef & { namespace?: string; name?: string };

const UNFIT_FOR_A_PATH = /^\.\.?$|[/%]/;

/**
 * One evaluation's only way to the cluster. Each question is asked once; while its answer is on the way, the asker is
 * suspended. For a namespaced policy, nothing outside that namespace can be asked.
 */
export class ClusterView {
  /** The namespace of a namespaced policy. */
  readonly home: string | undefined;
  /** The objects that were asked for by name, and do not exist. */
  readonly absent: ObjectRef[] = [];
  readonly #lookups: Lookups;
  readonly #answers = new Map<string, unknown>();

  constructor(lookups: Lookups, home: string | undefined) {
    this.#lookups = lookups;
    this.home = home;
  }

  get(ref: ObjectRef, subresource?: string): KubeObject | undefined {
    this.checkReach(ref);
    const object = this.#ask(['get', ref, subresource], () => this.#lookups.get(ref, subresource));
    if (!object) this.absent.push(ref);
    return object;
  }

  list(query: ListQuery): KubeObject[] {
    this.checkReach(query);
    try {
      if (query.selector) formatSelector(query.selector);
    } catch (error) {
      throw new EvaluationError((error as Error).message, { cause: error });
    }
    return this.#ask(['list', query], () => this.#lookups.list(query));
  }

  call(call: ApiCall): Json | undefined {
    const problem = apiPathProblem(call.path, this.home);
    if (problem) throw new EvaluationError(problem);
    return this.#ask(['call', call], () => this.#lookups.call(call));
  }

  http(call: HttpCall): HttpAnswer {
    // A call that says it is namespaced is refused by the port, unless the install allows such calls.
    if (!call.namespaced) this.#checkClusterWide('call a service');
    return this.#ask(['http', call], () => this.#lookups.http(call));
  }

  globalEntry(name: string, projection?: string): Json | undefined {
    this.#checkClusterWide('read a GlobalContextEntry');
    return this.#ask(['global', name, projection], () => this.#lookups.globalEntry(name, projection));
  }

  image(reference: string, access: RegistryAccess = {}): JsonObject | undefined {
    return this.#ask(['image', reference, access], () => this.#lookups.image(reference, access));
  }

  digestOf(image: string, access: RegistryAccess): DigestAnswer {
    return this.#ask(['digest', image, access], () => this.#registry().digestOf(image, access));
  }

  verify(question: SignatureQuestion): SignatureAnswer {
    return this.#ask(['verify', question], () => this.#registry().verify(question));
  }

  /** Asks side by side. */
  verifyAll(questions: readonly SignatureQuestion[]): SignatureAnswer[] {
    return this.#ask(['verifyAll', questions], () =>
      Promise.all(questions.map(async (each) => this.#registry().verify(each))),
    );
  }

  isNamespaced({ apiVersion, kind }: KindRef): boolean {
    return this.#ask(['scope', apiVersion, kind], () => this.#lookups.isNamespaced({ apiVersion, kind }));
  }

  served(selector: KindSelector): ServedKind[] {
    return this.#ask(['kinds', selector], () => this.#lookups.resolveKinds({ ...selector, subresource: '' }));
  }

  /** By exact name: `*` and `?` are no wildcards here. */
  servedAs(apiVersion: string, by: 'kind' | 'plural', name: string): ServedKind | undefined {
    const selector = { ...splitApiVersion(apiVersion), kind: '*', subresource: '', [by]: name };
    return this.served(selector).find((served) => served.apiVersion === apiVersion && served[by] === name);
  }

  /** One version of each selected kind, and never none. A bare `Service` is the core one, whatever CRDs there are. */
  kinds(selector: KindSelector): KindRef[] {
    const served = this.served(selector);
    if (served.length === 0) throw new EvaluationError(`the cluster serves no kind ${selector.kind}`);
    const core = hasWildcard(selector.kind) ? undefined : served.find(({ apiVersion }) => apiVersion === 'v1');
    const chosen = core
      ? [core]
      : served.filter((kind, i) => served.findIndex((k) => kindKey(k) === kindKey(kind)) === i);
    return chosen.map(({ apiVersion, kind }) => ({ apiVersion, kind }));
  }

  /** Throws unless the policy may read or write there. */
  checkReach(place: Place): void {
    const { namespace = '', name } = place;
    if (name === '') throw new EvaluationError(`the name of a ${place.kind} cannot be empty`);
    if (UNFIT_FOR_A_PATH.test(namespace) || UNFIT_FOR_A_PATH.test(name ?? '')) {
      throw new EvaluationError(`the name and namespace of a ${place.kind} cannot be . or .., nor hold / or %`);
    }
    if (this.home === undefined) return;
    if (namespace !== this.home) {
      throw new EvaluationError(`namespace "${namespace}" is different from policy namespace "${this.home}"`);
    }
    if (!this.isNamespaced(place)) {
      throw new EvaluationError(`a namespaced policy cannot reach the cluster-wide kind ${place.kind}`);
    }
  }

  #registry(): Registry {
    const { registry } = this.#lookups;
    if (!registry) throw new EvaluationError('images cannot be verified here, where no registry is within reach');
    return registry;
  }

  #checkClusterWide(act: string): void {
    if (this.home !== undefined) throw new EvaluationError(`a namespaced policy cannot ${act}`);
  }

  #ask<T>(question: unknown[], lookUp: () => Eventually<T>): T {
    const key = JSON.stringify(question);
    if (this.#answers.has(key)) return this.#answers.get(key) as T;
    const answer = lookUp();
    if (answer instanceof Promise) throw new Suspension(answer.then((value) => this.#answers.set(key, value)));
    this.#answers.set(key, answer);
    return answer;
  }
}
