import { compileSelector, kindKey, objectKey, refOf, type KubeObject, type ObjectRef } from '@reeve/api';
import type { ListQuery } from '@reeve/engine';
import type { KindTable } from './kind-table.ts';

/** Objects from files, found as an API server would find them. Of two with one name, the later counts. */
export class ObjectStore {
  readonly #kinds: KindTable;
  readonly #objects: ReadonlyMap<string, KubeObject>;

  constructor(kinds: KindTable, objects: readonly KubeObject[]) {
    this.#kinds = kinds;
    this.#objects = new Map(objects.map((object) => [objectKey(refOf(object)), object]));
  }

  /** The scope of a kind with no CRD at hand is a guess, so its objects may be filed with a namespace or without. */
  get(ref: ObjectRef): KubeObject | undefined {
    const exact = this.#objects.get(objectKey(ref));
    if (exact) return exact;
    if (!ref.namespace) return this.#objects.get(objectKey({ ...ref, namespace: 'default' }));
    const isUnplaced = ref.namespace === 'default' || !this.#kinds.describe(ref).namespaced;
    return isUnplaced ? this.#objects.get(objectKey({ ...ref, namespace: undefined })) : undefined;
  }

  list({ namespace, selector = {}, ...kind }: ListQuery): KubeObject[] {
    const selects = compileSelector(selector);
    const isEverywhere = !namespace || !this.#kinds.describe(kind).namespaced;
    return [...this.#objects.values()].filter(
      (object) =>
        kindKey(object) === kindKey(kind) &&
        (isEverywhere || (object.metadata.namespace || 'default') === namespace) &&
        selects(object.metadata.labels),
    );
  }
}
