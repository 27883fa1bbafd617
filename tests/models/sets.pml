/* A set of up to four small numbers is a bit mask. */

#define only(member) (1 << (member))
#define has(set, member) (((set) >> (member)) & 1)
#define without(set, member) ((set) & ~only(member))
#define size(set) (has(set, 0) + has(set, 1) + has(set, 2) + has(set, 3))
