"""Numba's compiler, arranged so that only an entry point is optimised and becomes machine code.

Left alone, Numba does both for every function, and again inside each of its callers. All of this
applies to the functions that we compile, and to nobody else's.
"""

from typing import Any

from numba.core import codegen, compiler, ir, lowering, typed_passes, types, untyped_passes
from numba.core.compiler_machinery import FunctionPass, register_pass

from gym_bandits.jit.inspection import calls_itself
from gym_bandits.jit.numba.generator import PLAIN_DRAWS, bits_of
from gym_bandits.jit.numba.scalars import SHORT_BUILTINS, widen_booleans
from gym_bandits.jit.numba.vectors import hint_loop

_SCALARS = (types.Boolean, types.Integer, types.Float)
# Our own code uses nothing that these passes are for.
_UNNEEDED = (
    untyped_passes.WithLifting,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)
_FOR_CLOSURES = untyped_passes.InlineClosureLikes, untyped_passes.MakeFunctionToJitFunction


class HelperLibrary(codegen.JITCodeLibrary):
    """A function's LLVM code, which is only ever linked into its callers."""

    optimises_alone = False  # it relies on facts that inlining would lose

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes, builder = self._codegen._function_pass_manager()
        for function in module.functions:
            if not function.is_declaration:
                passes.run(function, builder)

    def finalize(self) -> None:
        if self.optimises_alone:
            self._link_callees(self._final_module)
            self._optimize_final_module()
            self._shared_module = _with_linkage(self._final_module, "linkonce_odr")
        else:
            _with_linkage(self._final_module, "weak_odr")
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Only a caller that is not a helper asks, so no function is copied level by level."""
        if self._shared_module is None:
            self._link_callees(whole := self._final_module.clone())
            self._shared_module = _with_linkage(whole, "linkonce_odr")
        return self._shared_module

    def _link_callees(self, module: Any) -> None:
        callees, whole = [*dict.fromkeys(self._linking_libraries)], []
        for callee in callees:
            if isinstance(callee, HelperLibrary) and not callee.optimises_alone:
                module.link_in(callee._final_module, preserve=True)
                callees += [c for c in dict.fromkeys(callee._linking_libraries) if c not in callees]
            else:
                whole.append(callee)
        for callee in whole:  # last, since LLVM takes from these only what is already called
            module.link_in(callee._get_module_for_linking(), preserve=True)


def _with_linkage(module: Any, linkage: str) -> Any:
    """A weak function is always linked, and a linkonce one only if it is called."""
    for function in module.functions:
        if not function.is_declaration and function.linkage.name in ("external", "weak_odr"):
            function.linkage = linkage
    return module


class Lower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        if vars(self.func_ir.func_id.func).get("inlined") is False:
            self.function.attributes.add("noinline")

    def lower_block(self, block: Any) -> None:
        """Unrolling a loop of unknown length takes long to compile, and gains us nothing."""
        is_done = {label for label, llvm in self.blkmap.items() if llvm.is_terminated}
        super().lower_block(block)
        if is_done.intersection(block.terminator.get_targets()):
            hint_loop(self.builder.block.terminator, ["llvm.loop.unroll.runtime.disable"])

    def lower_inst(self, inst: Any) -> None:
        """Show `objects` the true type of a number that is assigned to an attribute.

        Numba would cast it first. After `self.total = 0`, `self.total += 0.5` would add nothing.
        """
        if isinstance(inst, ir.SetAttr):
            owner, field = self.fndesc.calltypes[inst].args
            given = self.typeof(inst.value.name)
            if hasattr(owner, "version") and all(isinstance(k, _SCALARS) for k in (field, given)):
                assign = self.context.get_setattr(inst.attr, types.none(owner, given))
                assign(self.builder, [self.loadvar(var.name) for var in (inst.target, inst.value)])
                return
        super().lower_inst(inst)


@register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(typed_passes.NativeLowering):
    _name = "gym_bandits_lowering"
    lowering_class: Any = Lower

    def run_pass(self, state: Any) -> bool:
        # Numba joins up functions that call each other only once they are machine code.
        if not state.flags.no_cpython_wrapper or calls_itself(state.func_id.func):
            return bool(super().run_pass(state))
        state.library = HelperLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        state.flags.no_compile = False
        # Numba finds a callee's code by its entry point, for which any built-in method will do.
        state.cr = state.cr._replace(cfunc=[].copy)
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _Builtins(FunctionPass):
    """Redirects calls of Python's built-in functions to `scalars`."""

    _name = "gym_bandits_builtins"

    def __init__(self) -> None:  # abstract in the base class
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in [*block.find_insts(ir.Assign)]:
                call = statement.value
                if getattr(call, "op", None) == "call" and not call.kws and not call.vararg:
                    state.pipeline.redirect(block, statement)
        return True


class Compiler(compiler.CompilerBase):
    """For our own functions."""

    lowering: Any = Lowering
    skipped: tuple[type, ...] = _UNNEEDED
    builtins: dict[Any, Any] = SHORT_BUILTINS
    draws: dict[str, Any] = PLAIN_DRAWS

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes, code = [], self.state.func_id.code
        has_closures = any(isinstance(constant, type(code)) for constant in code.co_consts)
        skipped = self.skipped if has_closures or not self.skipped else self.skipped + _FOR_CLOSURES
        for step, about in pipeline.passes:
            if step is typed_passes.NopythonTypeInference:
                passes.append((_Builtins, "redirect built-in functions"))
            if step not in skipped:
                passes.append(
                    (self.lowering if step is typed_passes.NativeLowering else step, about)
                )
        pipeline.passes = passes
        pipeline.finalize()
        return [pipeline]

    def redirect(self, block: Any, statement: Any) -> None:
        call, definitions = statement.value, self.state.func_ir._definitions

        def assigned(value: Any) -> Any:
            variable = block.scope.redefine("$redirected", call.loc)
            block.body.insert(block.body.index(statement), ir.Assign(value, variable, call.loc))
            definitions[variable.name].append(value)
            return variable

        def named(function: Any) -> Any:
            return assigned(ir.Global(function.__name__, function, call.loc))

        def called(function: Any, *arguments: Any) -> Any:
            return assigned(ir.Expr.call(named(function), arguments, (), call.loc))

        callee = definitions[call.func.name][0]
        name = getattr(callee, "attr", None) if isinstance(callee, ir.Expr) else None
        if name in self.draws and not call.args:
            call.func, call.args = named(self.draws[name]), [called(bits_of, callee.value)]
        elif isinstance(callee, ir.Global) and isinstance(callee.value, type | type(len)):
            if (key := (callee.value, len(call.args))) in self.builtins:
                call.func = named(self.builtins[key])
            elif key == (float, 1):
                call.args = [called(widen_booleans, *call.args)]
