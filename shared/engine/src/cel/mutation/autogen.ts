import type { FieldPath } from '../../rule.ts';
import type { PodControllerVariant } from '../autogen.ts';
import type { MutatingSpec } from './policy-patcher.ts';

const POD_FIELD = /\b(object|oldObject|Object)\.(spec|metadata\.(?:labels|annotations))/g;
const ROOT_LITERAL = /^\s*Object\s*\{/;
/**
 * Strings and comments are matched so that the braces in them are passed over. A string that is never closed matches
 * too, or the search would start over at each quote in it.
 */
const BRACE_OR_TEXT = /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\/\/.*|[{}]/g;

function closingBrace(source: string): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of source.matchAll(BRACE_OR_TEXT)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return index;
  }
  return undefined;
}

/** Moves the fields of a leading `Object{}` down into the template. */
function nested(source: string, templatePath: FieldPath): string {
  const start = ROOT_LITERAL.exec(source)?.[0].length;
  const end = start && closingBrace(source);
  if (!end || end === start) return source;
  const opening = templatePath.map((field, i) => `${field}: Object.${templatePath.slice(0, i + 1).join('.')}{`);
  return `Object{${opening.join('')}${source.slice(start, end)}${'}'.repeat(opening.length)}${source.slice(end).trimEnd()}`;
}

/** As in Kyverno, conditions and apply configurations are turned to the template, and variables and JSON patches are not. */
export function patchingTemplate(
  spec: MutatingSpec,
  { templatePath, matchConstraints }: PodControllerVariant,
): MutatingSpec {
  const turned = <T extends { expression?: string }>(holder: T): T => {
    const source = holder.expression?.replaceAll(POD_FIELD, `$1.${templatePath.join('.')}.$2`);
    return { ...holder, expression: source && nested(source, templatePath) };
  };
  return {
    ...spec,
    matchConstraints,
    matchConditions: spec.matchConditions?.map(turned),
    mutations: spec.mutations?.map((mutation) => ({
      ...mutation,
      applyConfiguration: mutation.applyConfiguration && turned(mutation.applyConfiguration),
    })),
  };
}
