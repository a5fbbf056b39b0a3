import type { KubeObject, LabelSelector, ObjectRef, PodSecurityExclusion } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import type { CompiledException } from './compiled-policy.ts';
import type { Frame } from './evaluation/frame.ts';
import type { SecretName } from './images/registry.ts';
import type { Eventually, KindSelector, Lookups } from './lookups.ts';

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';

/** What a rule is evaluated on. The engine never changes any part of it. */
export interface RuleInput {
  /** The resource's kind. For a subresource, its parent's. */
  resource: { group: string; version: string; kind: string; plural: string; subresource: string };
  /** Empty for a cluster-scoped resource, a Namespace included. */
  namespace: string;
  name: string;
  /** For DELETE, the object that is going. For CONNECT, the options, which have no metadata. */
  object: JsonObject;
  /** The other fields of the AdmissionRequest. Absent when an existing object is looked at in the background. */
  request?: RequestFields;
  /** Set when the object is a stored one, and `request` only stands in for a request. */
  stored?: true;
  /** Only from the command line. Add them with `withPresets`. */
  presets?: Presets;
  /** Of a payload that was JSON text, in which CEL knows no integers. */
  numbersAreDoubles?: boolean;
}

/** Variables that a classic rule is given, instead of finding them. They lie over the built-in ones. */
export interface Presets {
  variables: JsonObject;
  /** More for single rules, by name. The rules that autogen makes from a rule get its values too. */
  byRule?: Readonly<Record<string, JsonObject>>;
  /** Context entries with these sources are not loaded: they have their preset value, or none. */
  skips?: readonly ('configMap' | 'apiCall' | 'globalReference' | 'imageRegistry')[];
  /** When given, an `apiCall` is skipped unless this holds for its `urlPath` or its service's URL. */
  answers?: (method: 'GET' | 'POST', address: string) => boolean;
}

/** An AdmissionRequest without `object`: `operation`, `oldObject`, `userInfo`, `uid`, `options` and so on.
 * For a rule that reads them, also `roles` and `clusterRoles`: those that are bound to the user. */
export interface RequestFields extends JsonObject {
  operation: Operation;
}

/** A rule that does not apply is skipped. One whose expressions cannot be evaluated on this input is an error. */
export type Outcome<T> =
  { status: 'pass'; value: T } | { status: 'skip'; message: string } | { status: 'error'; message: string };

/** Member names from the root of a value. The empty path is the whole value. */
export type FieldPath = readonly string[];

/** Upper bounds, known at compile time, on what a rule's expressions read. They leave out match and exclude. */
export interface RuleReads {
  /** Of `RuleInput.object`, whatever the variable's name (`images` reads it too). */
  object: readonly FieldPath[];
  /** Of `RuleInput.request`, leaving out what the rest of the input supplies (name, namespace, kind). */
  request: readonly FieldPath[];
}

export interface DesiredObject {
  /** Complete but for Reeve's own labels. A copy holds the source's data, without its bookkeeping. */
  object: KubeObject;
  /** For a copy, the source as it was read. */
  source?: KubeObject;
}

export interface Generated {
  desired: DesiredObject[];
  /** Sources to copy that do not exist. */
  missingSources: ObjectRef[];
  /** For the report: a GeneratingPolicy's audit annotations. */
  properties?: Verdict['properties'];
}

export interface GenerateAction {
  type: 'generate';
  synchronize: boolean;
  /** `generateExisting`, from the rule or else the policy. */
  existing: boolean;
  /** Whether outputs stay when their rule or policy goes. Always so without `synchronize`. */
  orphan: boolean;
  /** Changes when the rule is edited to name other outputs or sources, and not when only their content is. */
  destination: string;
  /** The kinds of the outputs, but for those that a variable names. */
  outputKinds: readonly KindSelector[];
  /** Checks the rule's preconditions, then builds every output. */
  evaluate(input: RuleInput, lookups: Lookups, waivers?: readonly Waiver[]): Eventually<Outcome<Generated>>;
}

export interface MutatedTarget {
  /** As it was read. For a subresource, what that subresource serves. */
  before: KubeObject;
  after: KubeObject;
  /** The object to write to, which differs from `before` for a subresource such as `scale`. */
  ref: ObjectRef;
  subresource?: string;
}

export interface Mutated {
  /** Only the targets that change, each once, even when several entries of `targets` select it. */
  targets: MutatedTarget[];
  /** Targets that are missing or could not be patched. They do not hold up the others. */
  errors: string[];
  /** Of a MutatingPolicy: what came of every target, changed or not. */
  verdicts?: TargetVerdict[];
}

/** `target` is the object as the policy left it. */
export type TargetVerdict = Excusable & { target: KubeObject };

/** With the exceptions that decided it, if any did. */
type Excusable = Verdict & { exceptions?: CompiledException['ref'][] };

/** Applies the exceptions to one target. A `result` stands in for the rule's own. */
export type TargetScreen = (target: RuleInput) => Eventually<{ result: Excusable } | { waivers: readonly Waiver[] }>;

export interface MutateExistingAction {
  type: 'mutateExisting';
  /** `mutateExistingOnPolicyUpdate`, from the rule or else the policy. */
  existing: boolean;
  /** With `existing`: existing triggers are run when the policy changes, and not on ticks. */
  onChangeOnly?: boolean;
  /** What ticks run in this rule's place. Its input is a target, and admission never sees it. */
  scan?: Rule<MutateExistingAction>;
  /** Checks the rule's preconditions, then reads and patches every target. Only a MutatingPolicy uses `screen`. */
  evaluate(
    input: RuleInput,
    lookups: Lookups,
    waivers?: readonly Waiver[],
    screen?: TargetScreen,
  ): Eventually<Outcome<Mutated>>;
}

/** What a validation says. "Violated" is `fail`, and "could not be evaluated" is `error`. */
export interface Verdict {
  status: 'pass' | 'fail' | 'warn' | 'error' | 'skip';
  message: string;
  /** For the report: audit annotations, `reportProperties`, the Pod Security controls that failed. */
  properties?: Readonly<Record<string, string>>;
  /** Of a failure, where the rule can tell: the first field at fault, such as `/spec/containers/0/image`. */
  path?: string;
  /** A skip that would have been a failure without the waivers. */
  waived?: true;
  /** Causes of a failure that its message, being the policy's own, leaves out. */
  hints?: readonly string[];
}

/** What a failed validation does to an admission request. */
export interface Enforcement {
  deny: boolean;
  warn: boolean;
}

/** What a PolicyException grants short of skipping the rule. */
export interface Waiver {
  /** Pod Security controls that are not held against the object. */
  podSecurity?: readonly PodSecurityExclusion[];
  /** CEL's `exceptions.allowedImages` and `exceptions.allowedValues`. */
  images?: readonly string[];
  allowedValues?: readonly string[];
}

/** What a rule made of one image of an object. */
export interface Pin {
  /** Where the object names it. */
  pointer: readonly string[];
  /** What is to stand there instead: the same image, with its digest. */
  image?: string;
  outcome?: { image: string; status: 'pass' | 'fail' | 'skip' };
}

export type Pinned = { verdict?: Verdict; pins: Pin[] };

export interface ImageChecks {
  /** The keys' and pull Secrets that the rule names without a variable. */
  secrets: readonly SecretName[];
  /** The rule's part in mutation, if it has one: see `pinImages`. A lookup that fails becomes its error. */
  pin?: (input: RuleInput, lookups: Lookups, waivers?: readonly Waiver[]) => Promise<Pinned>;
}

export interface ValidateAction {
  type: 'validate';
  /** Set on a rule that verifies images. */
  images?: ImageChecks;
  /** Set on a classic rule that reads waivers. A CEL policy always does. */
  takesWaivers?: boolean;
  /** Looks up only the Namespace. */
  enforcement(input: RuleInput, lookups: Lookups): Eventually<Enforcement>;
  /** Checks the rule's preconditions, then the object. `undefined` means that the rule has nothing to say of it. */
  evaluate(input: RuleInput, lookups: Lookups, waivers?: readonly Waiver[]): Eventually<Verdict | undefined>;
}

/** A pass may bring its own `report`. */
export type MutateOutcome = Outcome<JsonObject> & { report?: Partial<Pick<Verdict, 'message' | 'properties'>> };

export interface MutateAction {
  type: 'mutate';
  /** Whether the rule is to run again when a later mutation has changed the object. */
  reinvoke: boolean;
  /** Checks the rule's preconditions, then gives the patched object: `input.object` itself when nothing changes. */
  evaluate(input: RuleInput, lookups: Lookups, waivers?: readonly Waiver[]): Eventually<MutateOutcome>;
}

export interface DeleteAction {
  type: 'delete';
  /** In cron's notation. */
  schedule: string;
  /** The first time on the schedule that is later than `after`, if any. Both are milliseconds since the epoch. */
  nextRun: (after: number) => number | undefined;
  /** When set, no object without these labels matches. */
  selector?: LabelSelector;
  /** The only names that an object of this kind can have and match, if the policy spells them out. */
  namesOf?(resource: RuleInput['resource']): readonly string[] | undefined;
  propagation?: 'Foreground' | 'Background' | 'Orphan';
  /** Passes when the object is to be deleted, and skips when it is not. */
  evaluate(input: RuleInput, lookups: Lookups): Eventually<Outcome<true>>;
}

/** What workers carry out, after admission. */
export type BackgroundAction = GenerateAction | MutateExistingAction;
export type Action = BackgroundAction | ValidateAction | MutateAction | DeleteAction;

export interface Matcher {
  kinds: readonly KindSelector[];
  /** When set, nothing matches outside these namespaces, which may hold `*` and `?`. A Namespace is in itself here. */
  namespaces?: readonly string[];
  /** The operations that can match. A background rule gets DELETE only by naming it. */
  operations: readonly Operation[];
  /** Whether match or exclude depends on who asked. */
  readsUser: boolean;
  /** Whether it also depends on the roles that are bound to them. */
  readsRoles?: boolean;
  /** Changes when match, exclude or the preconditions do, and only then. */
  fingerprint: string;
  /** Match and exclude. With no request, `operations` are checked as for a CREATE. Looks up only the Namespace. */
  matches: (input: RuleInput, lookups: Lookups) => Eventually<boolean>;
  /**
   * `matches`, for an input that has only this much of its object. It holds if it might for some such object, so it
   * tells where a rule is in force. `namespace` includes the kind and the operation.
   */
  knowing?(known: 'namespace' | 'metadata'): Matcher['matches'];
}

/** The one form to which every policy family compiles. */
export interface Rule<TAction = Action> {
  /** Empty for the one rule of a CEL policy, which has no name. */
  name: string;
  /** For a rule that autogen made for Pod controllers, the name of the rule that it was made from. */
  madeFrom?: string;
  matcher: Matcher;
  /** Of a classic rule: what its expressions see, for the conditions of its exceptions. */
  variables?(input: RuleInput, lookups: Lookups): Frame;
  /** A classic rule's `reportProperties`. */
  properties?(input: RuleInput, lookups: Lookups): Eventually<Readonly<Record<string, string>>>;
  /** The preconditions alone, loading only the context entries that they use. */
  conditions(input: RuleInput, lookups: Lookups, waivers?: readonly Waiver[]): Eventually<Outcome<true>>;
  action: TAction;
  reads: RuleReads;
  /** Set on a classic rule whose conditions and action are the same for every object that it matches. */
  ignoresTrigger?: boolean;
  /** Set on a CEL rule that uses the `http` library. */
  callsOut?: boolean;
  skipBackgroundRequests: boolean;
}
