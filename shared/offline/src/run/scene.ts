import type { KindRef, KubeObject } from '@reeve/api';
import type {
  Action,
  CompiledException,
  CompiledPolicy,
  Eventually,
  Lookups,
  Presets,
  Rule,
  RuleResult,
} from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import type { Requester } from '../formats/user-info.ts';
import type { Values } from '../formats/values.ts';

/** What policies can see besides the resource: files, or a cluster. */
export interface World {
  pluralOf(kind: KindRef): Eventually<string>;
  /** With `rule`, for that rule's targets or sources. Without, for matching and for everything else. */
  lookupsFor(policy: CompiledPolicy, rule?: Rule): Lookups;
  /** The context entries that have no source here, so that their values must come from a values file. */
  withheld: Pick<Presets, 'skips' | 'answers'>;
}

/** Everything that a run needs but the resources. */
export interface Scene {
  policies: readonly CompiledPolicy[];
  exceptions: readonly CompiledException[];
  values: Values;
  requester?: Requester | undefined;
  world: World;
}

/** A Kubernetes object, or a JSON payload with the name of its file. */
export type Subject = { object: KubeObject; payload?: undefined } | { object: JsonObject; payload: string };

/** One result of one rule, with what it made. */
export interface Finding extends RuleResult {
  type: Action['type'];
  /** Of a mutation of the subject: the subject when its policy had run. */
  patched?: JsonObject;
  /** Of a mutation of another object: that object, mutated. */
  target?: KubeObject;
  generated?: KubeObject[];
  /** Why a rule that passes generated less than it was meant to. */
  caveat?: string;
}
