import type { ComponentChildren, JSX } from 'preact';

interface Titled {
  title: string;
  note?: ComponentChildren;
  children?: ComponentChildren;
}

export function Heading({ title, note, children }: Titled): JSX.Element {
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        <p>{note}</p>
      </div>
      {children}
    </div>
  );
}

export function Panel({ title, note, children }: Titled): JSX.Element {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span>{note}</span>
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, note }: Titled): JSX.Element {
  return (
    <div class="empty">
      <b>{title}</b>
      <p>{note}</p>
    </div>
  );
}
