import type { Installation } from '@reeve/access';
import type { ObjectRef } from '@reeve/api';
import type { PolicyEdit, Stage } from '@reeve/background';
import type { PolicyRef } from '@reeve/engine';
import type { RequestInspector } from '@reeve/requests';

export interface Violation {
  policy: PolicyRef;
  rule: string;
  object: ObjectRef;
  message: string;
  /** Whether admission would deny such an object, and not only report it. */
  enforced: boolean;
  /** False when the object violates that rule of the stored version too. */
  isNew: boolean;
}

export interface PlanStage extends Stage {
  installation: Installation;
  /** Connects to NATS, once. */
  inspector(): Promise<RequestInspector>;
  violation(violation: Violation): void;
}

/**
 * Foresees one sort of thing that an edit would cause, and does nothing for a policy that has none of it. It calls
 * `stage.kube.actFor` and then writes through `stage.kube`, where writes stay in memory and become the plan's changes.
 */
export type Foresight = (edit: PolicyEdit, stage: PlanStage) => Promise<void>;
