import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

const FIRST_ROWS = 12;

interface TableProps<Item> {
  items: Item[];
  /** By heading. */
  columns: Record<string, (item: Item) => ComponentChildren>;
}

/** Shows its first rows until it is asked for the rest. */
export function Table<Item>({ items, columns }: TableProps<Item>): VNode {
  const [whole, setWhole] = useState(false);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {Object.keys(columns).map((heading) => (
              <th scope="col">{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.slice(0, whole ? undefined : FIRST_ROWS).map((item) => (
            <tr>
              {Object.values(columns).map((cell) => (
                <td>{cell(item)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {items.length > FIRST_ROWS && (
        <button class="link" onClick={() => setWhole(!whole)}>
          {whole ? "Show fewer" : `Show all ${items.length}`}
        </button>
      )}
    </div>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}
