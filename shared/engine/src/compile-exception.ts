import type { KubeObject } from '@reeve/api';
import { compileClassicException } from './exceptions/classic-exception.ts';
import type { ExceptionCompilation } from './rule.ts';

export function compileException(raw: KubeObject): ExceptionCompilation {
  const { apiVersion, kind } = raw;
  if (apiVersion.startsWith('kyverno.io/')) return compileClassicException(raw);
  return { ok: false, problems: [{ path: 'kind', message: `${kind} of ${apiVersion} is not supported` }] };
}
