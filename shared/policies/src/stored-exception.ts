import type { KubeObject } from '@reeve/api';
import { compileException, type CompiledException, type PolicyProblem } from '@reeve/engine';
import { text, toggle, type SettingsOf, type SettingSpecs } from '@reeve/runtime';

export const exceptionSettings = {
  enablePolicyException: toggle(false, 'Whether PolicyExceptions are honoured'),
  exceptionNamespace: text('name', 'The one namespace whose PolicyExceptions are honoured; all if left out, or *'),
} satisfies SettingSpecs;

export type ExceptionSettings = SettingsOf<typeof exceptionSettings>;

/** Where exceptions are honoured: in one namespace, in all (no `namespace`), or nowhere (`undefined`). */
export function exceptionScope(settings: Partial<ExceptionSettings>): { namespace?: string } | undefined {
  const { enablePolicyException, exceptionNamespace: namespace } = settings;
  if (!enablePolicyException) return undefined;
  return namespace && namespace !== '*' ? { namespace } : {};
}

/** A PolicyException as it is in the cluster. One that does not compile excuses nothing. */
export interface StoredException {
  /** `NAMESPACE/NAME` */
  name: string;
  resourceVersion: string | undefined;
  compiled: CompiledException | undefined;
  problems: PolicyProblem[];
}

/** Any change compiles it again, since its priority is in a label. */
export function toStoredException(object: KubeObject, previous?: StoredException): StoredException {
  const { namespace, name, resourceVersion } = object.metadata;
  if (resourceVersion !== undefined && previous?.resourceVersion === resourceVersion) return previous;
  const compilation = compileException(object);
  const outcome = compilation.ok
    ? { compiled: compilation.exception, problems: [] }
    : { compiled: undefined, problems: compilation.problems };
  return { name: `${namespace}/${name}`, resourceVersion, ...outcome };
}
