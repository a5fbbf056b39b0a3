import type { KubeObject } from '@reeve/api';
import type { ExceptionCompilation } from './rule.ts';

export function compileException({ apiVersion, kind }: KubeObject): ExceptionCompilation {
  return { ok: false, problems: [{ path: 'kind', message: `${kind} of ${apiVersion} is not supported` }] };
}
