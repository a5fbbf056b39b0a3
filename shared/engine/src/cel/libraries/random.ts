import { CelError, charge, compilePattern, hostFn } from '@reeve/cel';
import { randomText } from '@reeve/random-text';
import type { Library, LibraryHost } from './host.ts';

const DEFAULT_PATTERN = '[0-9a-z]{8}';
const COST_PER_STEP = 10;

function random(host: LibraryHost, pattern = DEFAULT_PATTERN): string {
  const text = randomText(compilePattern(pattern).regex, {
    random: () => host.random(),
    onStep: () => charge(COST_PER_STEP),
  });
  if (text === undefined) throw new CelError('the pattern matches nothing');
  return text;
}

export const RANDOM_LIBRARY: Library = ['random', 'random.random'].flatMap((name) => [
  hostFn<LibraryHost>(`${name}(): string`, random),
  hostFn<LibraryHost>(`${name}(string): string`, random),
]);
