"""Replies that are one page of a list, and can be iterated to its end."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from typing import Any, ClassVar, Generic, TypeVar

Item = TypeVar("Item")


class Page(Generic[Item]):
    """`for` goes through this page and all that follow it. For an asyncio client's, use `async for`."""

    # A slot, so that it is not one of the reply's own fields.
    __slots__ = ("_fetch",)
    _fetch: Callable[[Mapping[str, Any]], Any]
    _paging: ClassVar[tuple[str, str, str]]

    def __init_subclass__(cls, *, items: str, next_field: str, argument: str) -> None:
        cls._paging = (items, next_field, argument)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def _follow_with(self, fetch: Callable[[Mapping[str, Any]], Any]) -> None:
        object.__setattr__(self, "_fetch", fetch)

    def _next(self) -> Any:
        _, next_field, argument = self._paging
        place = getattr(self, next_field)
        return None if place is None else self._fetch({argument: place})

    def __iter__(self) -> Iterator[Item]:
        page: Any = self
        while page is not None:
            yield from getattr(page, self._paging[0])
            page = page._next()
            if isinstance(page, Awaitable):
                getattr(page, "close", lambda: None)()
                raise TypeError("there are more pages; use `async for`")

    async def __aiter__(self) -> AsyncIterator[Item]:
        page: Any = self
        while page is not None:
            for item in getattr(page, self._paging[0]):
                yield item
            page = page._next()
            if isinstance(page, Awaitable):
                page = await page
