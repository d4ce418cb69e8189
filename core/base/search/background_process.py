"""A worker that leaves all cores but one alone."""

from core.base.search import search_process

if __name__ == "__main__":
    search_process.main(threads=1)
