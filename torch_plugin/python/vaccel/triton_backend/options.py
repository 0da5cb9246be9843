"""What a launch may set by keyword."""

import hashlib
from dataclasses import dataclass, fields
from typing import Any

# They steer triton-ascend's compiler, and change nothing here.
_ASCEND_OPTIONS = """
    add_auto_scheduling allow_fp8e4nv auto_blockify_size auto_tile_and_bind_subblock
    auto_vectorize_v2_max_fused_ops_num bisheng_options cluster_dims compile_mode compile_on_910_95
    disable_auto_inject_block_sync disable_fma disable_size_align_for_cast
    disable_tightly_coupled_buffer_reuse enable_auto_bind_sub_block enable_auto_vectorize_v2
    enable_bishengir_simt_optimization enable_cce_vf_auto_sync enable_cce_vf_remove_membar
    enable_drop_unit_dims enable_flatten enable_hivm_auto_cv_balance enable_mask_fallback_conversion
    enable_mixed_cv enable_nd2nz_on_vector enable_persistent enable_select_analysis
    enable_simt_reorder_instruction enable_sync_block_lock enable_ubuf_saving enable_vf_fusion
    enable_warp_specialization force_simt_only force_simt_template
    hfusion_enable_multiple_consumer_fusion inject_barrier_all inject_block_all
    limit_auto_multi_buffer_of_local_buffer limit_auto_multi_buffer_only_for_local_buffer mix_mode
    num_buffers_warp_spec num_consumer_groups optimize_dynamic_offset optimize_epilogue
    parallel_mode prevec_max_fused_ops_num reg_dec_producer reg_inc_consumer
    set_workspace_multibuffer shared_mem_dynamic_size simt_stack_limit sync_solver
    tile_mix_cube_loop tile_mix_vector_loop unit_flag use_bytecode vf_merge_level
""".split()  # noqa: SIM905 (a list would take a line for each)


@dataclass(frozen=True)
class Options:
    # Whether a loop's loads overlap the round before, in modelled time.
    multibuffer: bool = True
    debug: bool = False
    sanitize_overflow: bool = True

    # Stock Triton's. They change nothing on this chip.
    num_warps: int = 4
    num_ctas: int = 1
    num_stages: int = 2
    maxnreg: int | None = None
    enable_fp_fusion: bool = True
    launch_cooperative_grid: bool = False
    launch_pdl: bool = False
    extern_libs: Any = None
    instrumentation_mode: str = ""
    ir_override: str | None = None

    # What Triton's front end asks of a backend.
    arch: str = ""
    backend_name: str = "npu"
    warp_size: int = 1
    supported_fp8_dtypes: tuple[str, ...] = ("fp8e4nv", "fp8e5", "fp8e4b8", "fp8e5b16", "fp8e4b15")
    deprecated_fp8_dot_operand_dtypes: tuple[str, ...] = ()
    default_dot_input_precision: str = "ieee"
    allowed_dot_input_precisions: tuple[str, ...] = ("ieee", "tf32", "tf32x3", "bf16x3", "bf16x6")
    max_num_imprecise_acc_default: int = 0

    @classmethod
    def parse(cls, given: dict[str, Any]) -> "Options":
        """Takes a launch's keywords, which include the kernel's own."""
        chosen = {f.name: given[f.name] for f in fields(cls) if given.get(f.name) is not None}
        # Without `debug` the front end would build the overflow tests only to drop them.
        chosen["sanitize_overflow"] = bool(given.get("debug") and given.get("sanitize_overflow", 1))
        options = cls(**chosen)
        # Triton accepts the keywords that it finds here. As they are not fields, `hash` skips them.
        vars(options).update({name: None for name in _ASCEND_OPTIONS if name in given})
        # An AssertionError, as from Triton's own backends.
        if options.num_warps <= 0 or options.num_warps & (options.num_warps - 1):
            raise AssertionError("num_warps must be a power of 2")
        return options

    def hash(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()
