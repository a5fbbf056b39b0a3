import type { KubeObject, ObjectRef } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import type { CompiledException, CompiledPolicy } from '@reeve/engine';
import type { Json, JsonObject } from '@reeve/json';
import type { SecretValues } from '@reeve/lookups';
import type { InstallKey, RecordedOutput, Result, RuleResult, UpdateRequest } from '@reeve/requests';
import type { ClusterReader } from '../cluster/cluster-reader.ts';
import type { Claim } from '../outputs/origin.ts';
import type { Remark } from './remarks.ts';

/** What is to be recorded about an output once a write has stored it. */
export interface Tracking {
  created: boolean;
  /** The content that the rule asked for. Absent while another claim decides the content. */
  wanted?: JsonObject;
}

export type Write =
  | { action: 'create' | 'apply'; object: KubeObject }
  /** `gentler` leaves alone the fields that the rule does not name, for when the server calls one of them immutable. */
  | { action: 'update'; before: KubeObject; object: KubeObject; gentler?: KubeObject }
  | { action: 'delete'; before: KubeObject }
  | { action: 'mutate'; id: string; before: KubeObject; object: KubeObject; ref: ObjectRef; subresource?: string };

/** What happens to one object. */
export interface Step {
  /** Absent when nothing differs. */
  write?: Write;
  /** What the write is for, without what others have done to the object. A repair has the intent of the write before. */
  intent?: Json;
  tracking?: Tracking;
  /** What stays on record when there is no write, or it fails. */
  recorded?: RecordedOutput;
  /** Why the object was left alone, when that is worth telling. */
  note?: string;
}

export interface RulePlan {
  rule: string;
  steps: Step[];
  /** Why the rule, or part of it, could not be planned. */
  errors: unknown[];
  /** Why the rule was left alone, when that is worth telling. */
  note?: string;
  remarks?: Remark[];
  /** What is recorded besides the outputs. */
  memory: Omit<RuleResult, 'rule' | 'outputs'>;
  /** Whether the rule is worth recording even when it has no outputs. */
  mayChange: boolean;
  /** Whether only its record says that the rule runs for this trigger, so that a failure must not erase that. */
  onRecord?: boolean;
}

export interface Plan {
  trigger: Result['trigger'];
  rules: RulePlan[];
}

export interface PlanInput {
  request: UpdateRequest;
  /** `undefined` when a live read has shown that it is gone. */
  policy: CompiledPolicy | undefined;
  previous: Result | undefined;
  /** The ids of patches that are not to be applied again. */
  applied: ReadonlySet<string>;
  /** Outputs are taken to be absent without a read. If one is not, its creation fails and the plan is made again. */
  assumeNew: boolean;
  /** The trigger as the reconciler listed it, when that may stand in for a read. */
  listedTrigger?: KubeObject;
  exceptions: readonly CompiledException[];
  /** Whether the ConfigMap's resource filters hide an object. */
  isFiltered: Configuration['isFiltered'];
  reader: ClusterReader;
  key: InstallKey;
  secrets: SecretValues;
  /** The UID of the CRD that serves the policy, or `undefined` when that CRD is going or gone. */
  definition(): Promise<string | undefined>;
  /** Whether a claim's rule still exists and still synchronises. */
  isLive(claim: Claim): boolean;
}
