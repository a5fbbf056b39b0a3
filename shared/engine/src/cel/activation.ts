import { LazyFields, requestResourceCheck, type Value } from '@reeve/cel';
import type { Json, JsonObject } from '@reeve/json';
import { ClusterView } from '../evaluation/cluster-view.ts';
import { DEFAULT_SETTINGS } from '../evaluation/frame.ts';
import { seededDraw } from '../evaluation/seeded-draw.ts';
import type { Examination } from '../images/cel/examination.ts';
import type { EngineSettings, Lookups } from '../lookups.ts';
import type { RuleInput, Waiver } from '../rule.ts';
import { authorizerFor } from './authorizer.ts';
import { decoded } from './libraries/decoded.ts';
import { isNamespace } from './match-resources.ts';
import { requestVariable } from './request-variable.ts';

export type Expression<T = Value> = (activation: Activation) => T;

/** What is fixed when a policy is compiled. */
export interface Declarations {
  /** The namespace of a namespaced policy. */
  home: string | undefined;
  variables: ReadonlyMap<string, Expression>;
  /** `object` on DELETE, and `oldObject` where there is none. */
  absentObject: JsonObject | null;
  /** Sets the policy's random series apart from those of other policies in the same review. */
  salt?: string;
  /** Of an ImageValidatingPolicy. */
  examine?: (activation: Activation, fresh: boolean) => Examination;
}

export interface Extras {
  /** What is remembered of signatures does not count. */
  fresh?: true;
  waivers?: readonly Waiver[];
  params?: Json;
  /** Stands in for the input's object. */
  object?: JsonObject;
  /** That object's namespace, if it is not the input's. */
  namespace?: string;
  /** Sets this evaluation's random series apart from others with the same seed. */
  salt?: string;
}

/** The policy's own lookups are confined to its namespace. Those that Reeve makes on its behalf are not. */
type Views = { confined: ClusterView; unconfined: ClusterView };

const NO_EXTRAS: Extras = {};

/**
 * One attempt at one evaluation. Expressions read their variables from it, each made when first used, and library
 * functions get it as their host.
 */
export class Activation {
  readonly input: RuleInput;
  readonly lookups: Lookups;
  /** What `object` shows, or null on DELETE. A mutation replaces it, for the expressions that follow. */
  subject: JsonObject | null;
  readonly #declarations: Declarations;
  readonly #extras: Extras;
  #views: Views | undefined;
  #draws = 0;
  #decoded: { from: JsonObject; value: Value } | undefined;
  #request: JsonObject | undefined;
  #variables: LazyFields | undefined;
  #examination: Examination | undefined;

  constructor(declarations: Declarations, input: RuleInput, lookups: Lookups, extras = NO_EXTRAS) {
    this.input = input;
    this.lookups = lookups;
    this.subject = extras.object ?? (input.request?.operation === 'DELETE' ? null : input.object);
    this.#declarations = declarations;
    this.#extras = extras;
  }

  get cluster(): ClusterView {
    return this.#sharedViews().confined;
  }

  /** For what Reeve looks up on the policy's behalf. */
  get unconfined(): ClusterView {
    return this.#sharedViews().unconfined;
  }

  get object(): Value {
    const { subject } = this;
    if (subject === null) return this.#declarations.absentObject;
    if (!this.input.numbersAreDoubles) return subject;
    if (this.#decoded?.from !== subject) this.#decoded = { from: subject, value: decoded(subject) };
    return this.#decoded.value;
  }

  get oldObject(): Json {
    return this.#stored() ?? this.#declarations.absentObject;
  }

  get request(): JsonObject {
    return (this.#request ??= requestVariable(this.input, this.#stored()));
  }

  /** A Namespace is its own, and any other cluster-scoped object has none. A Namespace that cannot be found still has its name. */
  get namespaceObject(): Json {
    const name = this.#extras.namespace ?? this.input.namespace;
    if (name === '') return isNamespace(this.input) ? this.input.object : null;
    const kind = { apiVersion: 'v1', kind: 'Namespace' };
    return this.unconfined.get({ ...kind, name }) ?? { ...kind, metadata: { name } };
  }

  get variables(): LazyFields {
    return (this.#variables ??= new LazyFields('variables', (name) => this.#declarations.variables.get(name)?.(this)));
  }

  get examination(): Examination | undefined {
    return (this.#examination ??= this.#declarations.examine?.(this, this.#extras.fresh ?? false));
  }

  get images(): Value {
    return this.examination?.images ?? null;
  }

  get attestors(): Value {
    return this.examination?.attestors ?? null;
  }

  get attestations(): Value {
    return this.examination?.attestations ?? null;
  }

  get settings(): EngineSettings {
    return this.lookups.settings?.() ?? DEFAULT_SETTINGS;
  }

  get params(): Json {
    return this.#extras.params ?? null;
  }

  get exceptions(): JsonObject {
    const { waivers = [] } = this.#extras;
    return {
      allowedImages: waivers.flatMap(({ images = [] }) => images),
      allowedValues: waivers.flatMap(({ allowedValues = [] }) => allowedValues),
    };
  }

  get authorizer(): ReturnType<typeof authorizerFor> {
    return authorizerFor(this.input, this.unconfined, this.#declarations.home);
  }

  get ['authorizer.requestResource'](): Value {
    const { resource, namespace, name } = this.input;
    const { group, plural, subresource } = resource;
    return requestResourceCheck(this.authorizer, { group, resource: plural, subresource, namespace, name });
  }

  now(): number {
    return this.lookups.now();
  }

  /** The same series in each attempt. */
  random(): number {
    return seededDraw([this.lookups.seed(), this.#declarations.salt ?? '', this.#extras.salt ?? '', this.#draws++]);
  }

  /** A fresh start, with no variable evaluated, that keeps the answers to the lookups made so far. */
  with(extras: Extras): Activation {
    const next = new Activation(this.#declarations, this.input, this.lookups, { ...this.#extras, ...extras });
    next.#views = this.#sharedViews();
    return next;
  }

  #stored(): Json {
    const { request, object } = this.input;
    return request?.operation === 'DELETE' ? object : (request?.oldObject ?? null);
  }

  #sharedViews(): Views {
    if (this.#views) return this.#views;
    const { home } = this.#declarations;
    const unconfined = new ClusterView(this.lookups, undefined);
    const confined = home === undefined ? unconfined : new ClusterView(this.lookups, home);
    return (this.#views = { confined, unconfined });
  }
}
