import { Installation } from '@reeve/access';
import { printable } from './printable.ts';

type Options = Omit<ConstructorParameters<typeof Installation>[0], 'onForwardError'>;

export function openInstallation(options: Options): Installation {
  return new Installation({
    ...options,
    onForwardError: ({ message }) => console.error(`reeve: ${printable(message)}`),
  });
}
