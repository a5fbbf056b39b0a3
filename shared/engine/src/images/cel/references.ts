import type { ImageValidatingPolicy } from '@reeve/api';
import { CelCompileError, compilePattern, kyvernoEnvironment } from '@reeve/cel';
import { IMAGE_REFERENCE_LIBRARY } from '../../cel/libraries/image.ts';
import type { Scope } from '../../cel/scope.ts';

type Test = (reference: string) => boolean;

const DOCKER_HUB = 'docker.io/';

const environment = kyvernoEnvironment.extend({ variables: { ref: 'string' }, functions: IMAGE_REFERENCE_LIBRARY });

/** Besides `*` and `?`, these globs have `[a-z]`, `[!a-z]` and `{one,other}`. A `*` passes slashes. */
function patternOf(glob: string): string {
  let depth = 0;
  const literal = (text: string): string =>
    text.replace(/[^\w-]/gu, (char) => `\\x{${char.codePointAt(0)?.toString(16)}}`);
  const body = glob.replace(/\\.|\[[^\]]+\]|./gsu, (token) => {
    if (token.startsWith('\\')) return literal(token.slice(1));
    if (token.startsWith('[!')) return `[^${literal(token.slice(2, -1))}]`;
    if (token.startsWith('[')) return token === '[' ? token : `[${literal(token.slice(1, -1))}]`;
    if (token === '*' || token === '?') return token === '*' ? '.*' : '.';
    if (token === '{') return (depth++, '(?:');
    if (token === '}' && depth > 0) return (depth--, ')');
    return token === ',' && depth > 0 ? '|' : literal(token);
  });
  return `^(?s:${body})$`;
}

/** Any policy that pins an image of Docker Hub writes its registry before it, so a glob sees it with and without. */
function spellingsOf(reference: string): string[] {
  if (reference.startsWith(DOCKER_HUB)) return [reference, reference.slice(DOCKER_HUB.length)];
  return /^([^/]*[.:][^/]*|localhost)\//.test(reference) ? [reference] : [reference, DOCKER_HUB + reference];
}

function compileTest({ glob, expression }: { glob?: string; expression?: string }, scope: Scope): Test {
  try {
    if (glob) {
      const pattern = compilePattern(patternOf(glob));
      return (reference) => spellingsOf(reference).some((each) => pattern.test(each));
    }
    if (expression) {
      const program = environment.compile(expression, { expect: 'bool' });
      return (ref) => program.evaluate({ ref }, undefined) === true;
    }
    scope.refuse('either glob or expression must be set');
  } catch (error) {
    const reason = error instanceof CelCompileError ? error.message : 'the glob is malformed';
    scope.at(glob ? 'glob' : 'expression').refuse(`Invalid value: ${JSON.stringify(glob || expression)}: ${reason}`);
  }
  return () => false;
}

/** An image that matches without a digest still does once it has been pinned. */
export function compileReferences(
  list: ImageValidatingPolicy['spec']['matchImageReferences'] = [],
  scope: Scope,
): Test {
  const tests = list.map((each, i) => compileTest(each, scope.at('matchImageReferences', i)));
  if (tests.length === 0) return () => true;
  return (reference) => {
    const [loose = ''] = reference.split('@');
    const forms = loose === reference ? [reference] : [reference, loose, loose.replace(/:latest$/, '')];
    return forms.some((form) => tests.some((test) => test(form)));
  };
}
