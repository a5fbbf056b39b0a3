import type { User } from '@reeve/callers';
import type { Access } from '@reeve/kube';
import type { Constraint } from '../constraint.ts';
import type { DetailLevel, ShownConstraint } from './shown-constraint.ts';

/** One reader's sight of one namespace. Pass it only constraints that apply there. */
export interface View {
  readonly namespace: string;
  /** What the reader gets of a record whose source they may not read. */
  readonly level: DetailLevel;
  /** Sorted anew, worst first, since the order of hidden names would give them away. */
  show(constraints: readonly Constraint[]): Promise<ShownConstraint[]>;
  /** For choosing among records by what is shown of them. They are in the order given, which must reach no output. */
  showEach(constraints: readonly Constraint[]): Promise<{ record: Constraint; shown: ShownConstraint }[]>;
  /**
   * For a constraint that objected to something in this namespace, with what it `said`: a message, a rule, a path.
   * Kubernetes tells the namespace that much itself, so the record is named. If a NotificationPolicy hides the name all
   * the same, `said` is withheld with it.
   */
  showObjection<T>(constraint: Constraint, said: T): Promise<{ constraint: ShownConstraint; said: T | undefined }>;
}

/** An authenticated caller. */
export interface Viewer {
  readonly user: User;
  /** Throws a `Refusal` unless the caller belongs in the namespace. It is the same whether or not that exists. */
  enter(namespace: string): Promise<View>;
  /** Every namespace in which the caller belongs, by name. */
  enterAll(): Promise<View[]>;
  /** Whether the caller belongs in every namespace, and so may know figures about the whole cluster. */
  seesEverywhere(): Promise<boolean>;
  /** A SubjectAccessReview, remembered for some seconds. */
  may(access: Access): Promise<boolean>;
  /** Those of these records whose sources the caller may read, without workloads. They need belong nowhere. */
  showReadable(constraints: readonly Constraint[], namespace?: string): Promise<ShownConstraint[]>;
}
