import type { JSX } from 'preact';

/** A table's cell with a number, which takes its tone only when there is something to show. */
export function Figure({ name, text, tone }: { name: string; text: string; tone?: string }): JSX.Element {
  const nothing = text === '0' || text === '–';
  return (
    <td class="number" data-name={name} data-empty={nothing} data-tone={nothing ? undefined : tone}>
      {text}
    </td>
  );
}
