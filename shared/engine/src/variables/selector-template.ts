import type { LabelSelector } from '@reeve/api';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { compileText, compileValue, mapTemplate } from './template.ts';

/** A label selector whose keys and values may hold variables. */
export function compileSelectorTemplate(
  selector: LabelSelector | undefined,
  site: Site,
): Evaluator<LabelSelector | undefined> {
  if (selector === undefined) return () => undefined;
  // Every leaf renders as text, so the result keeps the selector's shape.
  const template = compileValue(selector, site, (text, at) => compileText(text, at));
  return mapTemplate(template, (value) => value as LabelSelector);
}
