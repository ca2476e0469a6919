/**
 * As `{ ...object, ...changes }`. A spread that adds a key gives each of its results a hidden class of its own in V8,
 * which slows down all code that reads many of them. These copies share theirs with other objects of the same keys.
 */
export function copyWith<Original extends object, Changes extends object>(
  object: Original,
  changes: Changes,
): Original & Changes {
  return Object.assign({}, object, changes);
}
