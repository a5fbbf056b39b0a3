import { randomUUID } from 'node:crypto';
import { joinApiVersion, splitApiVersion, type KindRef, type KubeObject } from '@reeve/api';
import {
  familyOf,
  withPresets,
  type CompiledPolicy,
  type Lookups,
  type Operation,
  type ReviewContext,
  type Rule,
  type RuleInput,
} from '@reeve/engine';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { presetsOf, type Values } from '../formats/values.ts';
import type { Scene, Subject } from './scene.ts';

type Resource = RuleInput['resource'];

const NO_RESOURCE: Resource = { group: '', version: '', kind: '', plural: '', subresource: '' };

/** The API server always knows who asks, so policies that it runs read these fields without a guard. */
const STAND_IN = 'system:kyverno:background-scan';
const STAND_IN_USER = { username: STAND_IN, uid: STAND_IN, groups: [STAND_IN] };

const objectOr = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
const textOr = (value: Json | undefined): string => (typeof value === 'string' ? value : '');
const simulated = (value: Json | undefined): Operation => (value === 'UPDATE' || value === 'DELETE' ? value : 'CREATE');

/** The values may say that a kind, such as Scale, stands for a subresource of another. */
function parentOf({ subresources }: Values, { apiVersion, kind }: KindRef): Omit<Resource, 'plural'> {
  const { group, version } = splitApiVersion(apiVersion);
  const found = subresources.find(
    ({ subresource }) => subresource.kind === kind && subresource.group === group && subresource.version === version,
  );
  if (!found) return { group, version, kind, subresource: '' };
  const { name, ...parent } = found.parentResource;
  return { ...parent, subresource: found.subresource.name.split('/')[1] ?? '' };
}

async function resourceOf({ values, world }: Scene, object: JsonObject): Promise<Resource> {
  const { apiVersion, kind } = object;
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return NO_RESOURCE;
  const parent = parentOf(values, { apiVersion, kind });
  const served = { apiVersion: joinApiVersion(parent.group, parent.version), kind: parent.kind };
  return { ...parent, plural: await world.pluralOf(served) };
}

/** The admission request for one subject that each policy is shown. */
export class Simulation {
  readonly #scene: Scene;
  readonly #resource: Resource;
  readonly #name: string;
  readonly #namespace: string;
  readonly #operation: Operation | undefined;
  /** Lookups serve a whole run, but each request draws its own random values. */
  readonly #seed = randomUUID();
  readonly #isJsonText: boolean;

  private constructor(scene: Scene, resource: Resource, subject: Subject, operation: Operation | undefined) {
    const metadata = objectOr(subject.object.metadata);
    this.#scene = scene;
    this.#resource = resource;
    this.#name = textOr(metadata.name);
    this.#namespace = textOr(metadata.namespace);
    this.#operation = operation;
    this.#isJsonText = subject.payload?.endsWith('.json') ?? false;
  }

  /** Without `operation`, the values choose it, or else it is CREATE. */
  static async of(scene: Scene, subject: Subject, operation?: Operation): Promise<Simulation> {
    return new Simulation(scene, await resourceOf(scene, subject.object), subject, operation);
  }

  /** For an UPDATE, the old object is the same as the new one, unless the values of a classic policy say otherwise. */
  input(policy: CompiledPolicy, object: JsonObject): RuleInput {
    const { values, world } = this.#scene;
    const family = familyOf(policy.ref);
    if (family === 'native') return this.#request(object, 'CREATE', STAND_IN_USER);
    if (family === 'cel') {
      const operation = this.#operation ?? simulated(values.globalValues['request.operation']);
      return { ...this.#request(object, operation), numbersAreDoubles: this.#isJsonText };
    }
    const presets = presetsOf(values, policy.ref.name, this.#name);
    const { operation: named, ...request } = objectOr(presets.variables.request);
    const operation = this.#operation ?? simulated(named);
    // An operation that cannot be simulated, such as CONNECT, is still what expressions read.
    const shown = this.#operation || named === operation ? request : { ...request, operation: named };
    const variables = { ...presets.variables, request: shown };
    return withPresets(this.#request(object, operation), { ...presets, variables, ...world.withheld });
  }

  context(policy: CompiledPolicy, rule?: Rule): ReviewContext {
    const { world, exceptions } = this.#scene;
    const lookups = { ...world.lookupsFor(policy, rule), seed: () => this.#seed };
    return { lookups: familyOf(policy.ref) === 'native' ? this.#withOwnNamespace(lookups) : lookups, exceptions };
  }

  #request(object: JsonObject, operation: Operation, standIn: JsonObject = {}): RuleInput {
    const { requester } = this.#scene;
    const userInfo = { ...standIn, ...requester?.userInfo };
    const oldObject = operation === 'CREATE' ? null : object;
    const request = { roles: [], clusterRoles: [], ...requester, userInfo, operation, oldObject, dryRun: false };
    return { resource: this.#resource, namespace: this.#namespace, name: this.#name, object, request };
  }

  /** The API server admits nothing into a namespace that does not exist. */
  #withOwnNamespace(lookups: Lookups): Lookups {
    const own: KubeObject = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: this.#namespace } };
    return {
      ...lookups,
      get: async (ref, subresource) =>
        (await lookups.get(ref, subresource)) ??
        (ref.kind === 'Namespace' && ref.name === this.#namespace ? own : undefined),
    };
  }
}
