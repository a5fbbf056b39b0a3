import { celExceptionSchema, findKind, parseFields, type KubeObject } from '@reeve/api';
import { compileCelException } from './cel/exception.ts';
import { compileClassicException } from './exceptions/classic-exception.ts';
import { outlineProblem } from './outline.ts';
import type { ExceptionCompilation, Overlook } from './compiled-policy.ts';

/** Checks a PolicyException of either family and compiles it. Bad input gives problems, never an exception. */
export function compileException(raw: KubeObject, overlook?: Overlook): ExceptionCompilation {
  const unreadable = outlineProblem(raw);
  if (unreadable) return { ok: false, problems: [unreadable] };
  if (findKind(raw)?.family !== 'cel') return compileClassicException(raw, overlook);
  const parsed = parseFields(celExceptionSchema, raw);
  return parsed.ok ? compileCelException(parsed.value) : parsed;
}
