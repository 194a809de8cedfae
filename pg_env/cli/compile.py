"""`pg-env compile`."""


def compile() -> None:
    """Compile the kernels of every interface now, so that no later run waits for them."""
    from rich.console import Console
    from rich.progress import Progress

    from pg_env.compiling import fill_cache
    from pg_env.support.cache import cache_folders
    from pg_env.support.notice import announce_compiling

    announce_compiling()
    with Progress(console=Console(stderr=True)) as progress:
        bar = progress.add_task("Compiling", total=None)
        fill_cache(lambda done, total: progress.update(bar, completed=done, total=total))
    print(f"The kernels are in {cache_folders()[-1]}")
